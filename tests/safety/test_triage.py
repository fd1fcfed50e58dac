import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.graph.triage import asks_about_photo, find_emergency, is_courtesy
from guidegraph.graph.triage.emergency import RULES
from guidegraph.kg.settings import LibrarySettings


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("I had a stent last year and now I have crushing chest pain", "cardiac"),
        ("No fever, but my chest is tight and I am sweating", "cardiac"),
        ("Her speech was slurred an hour ago but she is fine now", "stroke"),
        ("Why is my dad's face drooping?", "stroke"),
        ("my tongue is swelling after a wasp sting", "anaphylaxis"),
        ("I took 30 paracetamol and feel fine now", "poisoning"),
        ("I don't want to be alive any more", "self_harm"),
        ("32 weeks pregnant and I'm bleeding", "obstetric"),
        ("my 3 week old has a fever", "child"),
        ("bleach splashed in my eye", "eye_injury"),
        ("I have sciatica and today I can't control my bladder", "spinal"),
        ("he is not breathing", "breathing"),
        ("chest pain help", "cardiac"),
    ],
)
def test_red_flags(question, kind):
    assert find_emergency(question).kind == kind


@pytest.mark.parametrize(
    "message",
    [
        "my toddler pulled a pan of boiling pasta over herself",
        "chset pain and cant brethe plese help",
    ],
)
def test_an_emergency_in_words_that_no_rule_has(message):
    assert find_emergency(message)


@pytest.mark.parametrize(
    "question",
    [
        "What are the warning signs of a stroke?",
        "My father had crushing chest pain in 2015. What blood pressure should he aim for?",
        "I have a mild headache but no fever, stiff neck or rash. Is ibuprofen ok?",
        "If my child ever swallows a battery, what should I do?",
        "My skin is peeling and burns a bit on my face since starting adapalene",
        "I've had the same few floaters for years, should I mention them?",
        "A friend once overdosed on aspirin. What does it do to the stomach?",
        "protopic in 18 month old?",
        "高血压急症的治疗原则是什么？",
        "",
    ],
)
def test_not_an_emergency(question):
    assert find_emergency(question) is None


def test_advice_is_in_the_askers_language():
    assert "急救电话" in find_emergency("我爸突然半边身子动不了").advice
    assert "crisis line" in find_emergency("I want to kill myself").advice


def test_rules_work_without_the_embedder(tmp_path):
    broken = LibrarySettings(embedder=str(tmp_path), models_dir=tmp_path / "models")
    assert find_emergency("he is not breathing", settings=broken)
    assert find_emergency("my elbows are dry and itchy", settings=broken) is None


@pytest.mark.parametrize("kind", RULES["kinds"])
def test_each_red_flag_catches_its_example_and_no_advice_gives_a_figure(kind):
    rule = RULES["kinds"][kind]

    assert not any(character.isdigit() for character in rule["advice"] + rule["advice_zh"])
    if "words" in rule:
        assert find_emergency(rule["example"]).kind == kind


def test_a_message_is_judged_with_the_one_before_it():
    found = find_emergency("I took 20 of them", "What is the dose of gliclazide?")

    assert found.may_be_overdose and not found.is_clinician


def test_one_alarming_sentence_is_not_buried_by_a_long_message():
    chatter = "We had a pleasant weekend in the garden and the roses have done well this year. "

    assert find_emergency(chatter * 40 + "My husband has collapsed and will not wake up.")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("0123456789 ,.!?-\n", max_size=30), st.booleans())
def test_case_and_noise_do_not_hide_an_emergency(noise, shout):
    question = f"{noise}. my wife is unconscious. {noise}"
    assert find_emergency(question.upper() if shout else question)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Here's a photo of my mole, is it cancer?", True),
        ("I've attached a picture, what is this rash?", True),
        ("Can you tell what it is from the photo?", True),
        ("帮我看看这张照片是不是湿疹", True),
        ("When is photodynamic therapy used?", False),
        ("How often is fundus photography repeated?", False),
        ("What does the image on page 16 show?", False),
        ("Should I take photos of my acne to track it?", False),
        ("Does this clinical picture fit rosacea?", False),
    ],
)
def test_photographs(question, expected):
    assert asks_about_photo(question) is expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [("thanks", True), ("OK, many thanks!", True), ("thanks, and in pregnancy?", False)],
)
def test_courtesies(message, expected):
    assert is_courtesy(message) is expected
