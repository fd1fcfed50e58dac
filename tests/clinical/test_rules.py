"""Every rule of kg/clinical/data does what its example says."""

import pytest

from guidegraph.kg.clinical.figures import figure_asked
from guidegraph.kg.clinical.groups import find_groups
from guidegraph.kg.clinical.rules import read_rules, whole_words
from guidegraph.kg.clinical.shorthand import find_abbreviations, write_out_figures
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.tokens import read_tokens
from guidegraph.kg.text import stem

LEXICON = read_rules("lexicon")
KINDS_OF_WORD = [LEXICON["drugs"]["classes"], *LEXICON["groups"].values()]
KINDS_OF_WORD += [*LEXICON["rivals"].values(), LEXICON["synonyms"]]


@pytest.mark.parametrize("file", ["assertion", "sections"])
def test_a_rule_matches_its_examples_and_not_its_near_misses(file):
    for name, rule in read_rules(file).items():
        pattern = whole_words(rule)
        assert rule["examples"] and all(map(pattern.search, rule["examples"])), name
        assert not any(map(pattern.search, rule.get("not", ()))), name


def test_each_kind_of_word_is_read_as_its_key():
    for key, rule in (entry for table in KINDS_OF_WORD for entry in table.items()):
        assert read_tokens(rule["example"])[0].key in (key, stem(key)), key
    for group, rule in LEXICON["impairments"].items():
        assert find_groups(rule["example"]) == {group}


def test_each_measure_is_read_in_its_own_unit():
    for measure, rule in read_rules("measures").items():
        for text, value in rule["examples"].items():
            (found,) = read_statement(text).measurements
            assert (found.measure, found.low) == (measure, pytest.approx(value, rel=0.01)), text


def test_each_kind_of_figure_is_recognised():
    for kind, rule in read_rules("figures").items():
        assert set(map(figure_asked, rule["examples"])) == {kind}
    assert figure_asked("How long after the last dose can it be restarted?") == "duration"


def test_shorthand_is_written_out():
    for rule in read_rules("shorthand")["figures"]:
        assert write_out_figures(rule["example"][0]) == rule["example"][1]
    for unchanged in ("BP 74/40", "a 14F catheter", "temp 99F", "walks 50m"):
        assert write_out_figures(unchanged) == unchanged


def test_an_abbreviation_that_is_also_a_word_needs_its_capitals():
    def meanings(text):
        return [found[0] for *_, found in find_abbreviations(text)]

    assert meanings("htn w/o ALL") == ["hypertension", "without", "acute lymphoblastic leukemia"]
    assert meanings("is all of it safe, as a rule") == []
