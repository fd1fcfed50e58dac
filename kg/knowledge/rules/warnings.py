"""Whom a drug must not be given to, and with what: read from every sentence that warns."""

import re
from collections.abc import Iterator, Sequence

from guidegraph.kg.clinical.assertion import CONTRASTS, DOUBT
from guidegraph.kg.clinical.groups import group_spans
from guidegraph.kg.clinical.measures import MEASURES
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.clinical.warnings import (
    TOGETHER,
    Severity,
    enzyme_classes,
    is_had_already,
    severity_of,
)
from guidegraph.kg.knowledge.recognition import Found, Text
from guidegraph.kg.knowledge.records import Term
from guidegraph.kg.knowledge.rules.cautions import Caution, cautions_in, is_advisory
from guidegraph.kg.knowledge.rules.clauses import Span, thresholds, tidy
from guidegraph.kg.knowledge.rules.setting import Setting, mention_term, spelled_out
from guidegraph.kg.knowledge.word_classes import AILMENTS
from guidegraph.kg.passages import Passage

INTERACTS = "interacts_with"
RELATIONS: dict[Severity, str] = {
    "contraindicated": "contraindicated_in",
    "avoid": "not_recommended_for",
    "change the dose": "caution_in",
    "caution": "caution_in",
}

_STATES = (*AILMENTS, "population", "risk_factor", "treatment")
_GROUP_ENTITIES = {
    "pregnancy": ("pregnancy", "population"),
    "breastfeeding": ("breastfeeding", "population"),
    "kidney impairment": ("renal impairment", "disease"),
    "liver impairment": ("liver disease", "disease"),
}
_GRADED = re.compile(
    r"(?:\b(?:active|acute|advanced|chronic|decompensated|end-stage|known|major|mild|moderate"
    r"|serious|severe|significant|uncontrolled|excessive|elective)(?:,| to| or| and)? )+$"
)
_FEARED = re.compile(r"\b(?:risk|caus|result|report|monitor|includ|because|since|if\b)")
_BARRED = re.compile(r": (?:\w+ ){0,2}(?:not recommended|contraindicated)")
_SCOPE = re.compile(r"\b(?:routinely|as monotherapy|alone|long-term|first-line)\b")
_ROUTE_BEFORE = re.compile(r"\b(?:oral|topical|systemic|intravenous|inhaled|ophthalmic) $")
_STOPS = re.compile(r"\b(?:discontinu|stop|withh|suspend|interrupt)")
_TO_THE_PATIENT = re.compile(r"\byour?\b")
_PROVISO = re.compile(r"\b(?:unless|except|only if)\b[^;]*")
_TAKEN = re.compile(r"\b(?:taking|receiving|on|with|to|than|after|\(i\.e\.,) (?:an? )?$")
_ITS_OWN_USE = re.compile(r"(?:taking|receiving|treated with|using| on)$")
_OF_THE_BODY = re.compile(r" (?:hormones?|synthesis|tumou?rs?|ultrasound|c-cell|function|cancer)")
_FOODS = ("juice", "grapefruit", "alcohol", "wort")
_CLAUSE_BREAK = re.compile(
    rf"\b(?:{'|'.join(sorted(CONTRASTS - {';'}))}|instead|because|since)\b|;"
)
_IN_ITS_PLACE = re.compile(
    r"\b(?:switch\w*|replac\w+|prefer\w*|rather than|other than|except|offer|use)\b"
)
_OTHER = re.compile(r"\b(?:other|another) (?:\w+ )?$")
_LONGEST_ADVICE = 160


def read_label_warnings(setting: Setting, passage: Passage, drug: Term, role: str) -> None:
    """In a label, a warning is on the label's own drug whether it is named or not."""
    if not (is_advisory(role) or role in ("", "indications")):
        return
    heading = setting.recognizer.label("".join(passage.heading[-1:]))
    for caution in cautions_in(passage, role or "other"):
        if (
            _TO_THE_PATIENT.search(setting.text.lowered, *caution.span)
            and caution.severity != "contraindicated"
        ):
            continue  # the leaflet says again, and more loosely, what the label has said
        if role == "indications" and caution.severity == "caution":
            continue  # the risks named there are reasons to give it
        quote = caution.spans[0][0] if passage.kind != "table_row" else 0, caution.span[1]
        advice = _advice(setting.text, caution)
        partners = (
            list(_partners(setting, caution, drug))
            if _may_pair(setting, caution, drug, role)
            else []
        )
        for partner in partners:
            setting.state_if_known(drug, INTERACTS, partner, [advice], quote)
        states = list(_states(setting, setting.text, caution.spans, caution.is_listed))
        if not (states or partners) and role in ("populations", "dosing"):
            states = list(_groups(setting, heading, (0, len(heading.text))))
        limits = [advice] * (caution.severity == "change the dose") + _thresholds(setting, caution)
        # "Do not give it with aliskiren in diabetes" does not rule it out in diabetes.
        is_joint = TOGETHER.search(setting.text.lowered, *caution.span) or not caution.is_listed
        for state in [] if partners and is_joint else states:
            # In a list of risks, the age of one item is no limit on the next.
            is_item = len(states) > 2 and state.type != "examination"
            own = [limit for limit in limits if not (is_item and limit.startswith("age "))]
            setting.state_if_known(drug, RELATIONS[caution.severity], state, own, quote)


def read_guideline_warnings(setting: Setting, passage: Passage) -> None:
    """Only plain ones, in a clause that names the drug: a guideline speaks of many."""
    text = setting.text
    for caution in cautions_in(passage, ""):
        if caution.severity not in ("contraindicated", "avoid") or caution.is_listed:
            continue
        if DOUBT.search(text.lowered, *caution.span):
            continue
        for start, end in _clauses(text, caution.span):
            severity, drugs = (
                severity_of(text.lowered[start:end]),
                text.within(start, end, ["drug"]),
            )
            if severity not in ("contraindicated", "avoid") or not drugs:
                continue
            limits = [*_thresholds(setting, caution), *_SCOPE.findall(text.lowered, start, end)[:1]]
            if _STOPS.search(text.lowered, start, end) and not (
                limits or "pregnan" in text.lowered[start:end]
            ):
                continue  # when to stop a drug is seldom whom not to give it to
            if together := TOGETHER.search(text.lowered, start, end):
                _read_pairs(setting, drugs, together, severity, caution.span)
                continue
            if _IN_ITS_PLACE.search(text.lowered, drugs[0].end, drugs[-1].start):
                continue
            taken = (_TAKEN.search(text.lowered, max(start, d.start - 25), d.start) for d in drugs)
            named = [drug for drug, is_taken in zip(drugs, taken, strict=True) if not is_taken]
            for state in _states(setting, text, [(start, end)], is_listed=False):
                for drug in named if state.type != "treatment" else ():
                    subject = _with_route(setting, drug)
                    setting.state_if_known(
                        subject, RELATIONS[severity], state, limits, caution.span
                    )


def _with_route(setting: Setting, drug: Found) -> Term:
    term = mention_term(setting.recognizer, setting.text, drug)
    route = _ROUTE_BEFORE.search(setting.text.lowered, max(0, drug.start - 13), drug.start)
    return term._replace(wording=route[0] + term.wording) if route else term


def _read_pairs(
    setting: Setting, drugs: Sequence[Found], cue: re.Match[str], severity: Severity, quote: Span
) -> None:
    """Those on either side of "with", or just two."""
    lowered = setting.text.lowered
    joint = max(lowered.rfind(" with ", drugs[0].end, drugs[-1].start), cue.start())
    left, right = ([d for d in drugs if (d.start < joint) == side] for side in (True, False))
    left, right = ([drugs[0]], [drugs[1]]) if len(drugs) == 2 else (left, right)
    for one in left:
        for other in right:
            terms = (_with_route(setting, each) for each in (one, other))
            setting.state_if_known(next(terms), INTERACTS, next(terms), [severity], quote)


def _clauses(text: Text, span: Span) -> Iterator[Span]:
    start = span[0]
    for found in _CLAUSE_BREAK.finditer(text.lowered, *span):
        yield start, found.start()
        start = found.end()
    yield start, span[1]


def _advice(text: Text, caution: Caution) -> str:
    """A change of dose is given in its own words, since the figure is the point."""
    words = tidy(text.text[slice(*caution.span)])
    is_short = caution.severity == "change the dose" and len(words) <= _LONGEST_ADVICE
    return f"change the dose: {words}" if is_short else caution.severity


def _may_pair(setting: Setting, caution: Caution, drug: Term, role: str) -> bool:
    """ "In patients treated with" the label's own drug names no second one."""
    if role == "interactions" or (caution.is_listed and caution.span[1] - caution.span[0] < 60):
        return True
    text = setting.text
    own = {mention.start - 1 for mention in text.mentions if mention.key == drug.key}
    cues = (cue for span in caution.spans for cue in TOGETHER.finditer(text.lowered, *span))
    return any(not (cue.end() in own and _ITS_OWN_USE.search(cue[0])) for cue in cues)


def _partners(setting: Setting, caution: Caution, drug: Term) -> Iterator[Term]:
    """Those that the sentence names; or if it names none, those that it hangs from."""
    named = list(_drugs_besides(setting, [caution.span], drug))
    yield from named or _drugs_besides(setting, caution.openings, drug)


def _drugs_besides(setting: Setting, spans: Sequence[Span], drug: Term) -> Iterator[Term]:
    text, recognizer = setting.text, setting.recognizer
    own = {drug.key, *recognizer.classes_of(drug.key)}
    for start, end in spans:
        classes = list(enzyme_classes(text.lowered[start:end]))
        for *_, name in classes:
            yield Term(name, recognizer.entity(name, "drug"), "drug")
        for mention in text.within(start, end, ("drug", "substance")):
            before = text.lowered[max(start, mention.start - 40) : mention.start]
            is_own = mention.key in own and not _OTHER.search(before)
            is_class = any(a <= mention.start - start < b for a, b, _ in classes)
            is_level = mention.type == "substance" and not mention.key.endswith(_FOODS)
            is_level |= bool(_OF_THE_BODY.match(text.lowered, mention.end)) or "synthesis" in before
            if not (is_own or is_class or is_level or "hypersensitiv" in before):
                yield mention_term(recognizer, text, mention)


def _states(setting: Setting, text: Text, spans: Sequence[Span], is_listed: bool) -> Iterator[Term]:
    """The groups, diseases and results of the patients whom it warns of."""
    for start, end in spans:
        words = text.lowered[start:end]
        groups = [found for found in group_spans(words) if found[2] in _GROUP_ENTITIES]
        for first, last, group in groups:
            # As in "Severe hepatic impairment: not recommended". "Pancreatitis: …" names a harm.
            is_label = words[last : last + 1] in (":", "")
            if is_label or _is_meant(words, first, last, is_listed) or "impairment" not in group:
                yield _group_term(setting, text, start + first, start + last, group)
        for mention in text.within(start, end, _STATES):
            first, last = mention.start - start, mention.end - start
            is_group = any(a < last and first < b for a, b, _ in groups)
            is_barred = _BARRED.match(words, last)
            if is_group or _STOPS.match(words, first):
                continue
            if is_barred or _is_meant(words, first, last, is_listed):
                wording = _graded(setting, text, mention.start, mention.end)
                yield Term(wording, mention.key, mention.type)
        statement = read_statement(text.text[start:end])
        measures = {found.measure for found in statement.measurements if found.is_range}
        if any(group == "kidney impairment" for *_, group in groups):
            measures -= {"eGFR", "creatinine"}  # they are that fact's conditions
        for measure in sorted(measures & MEASURES.keys()):
            yield Term(measure, setting.recognizer.entity(measure, "examination"), "examination")


def _is_meant(words: str, start: int, end: int, is_listed: bool) -> bool:
    return (is_listed and not _FEARED.search(words, 0, start)) or is_had_already(words, start, end)


def _groups(setting: Setting, text: Text, span: Span) -> Iterator[Term]:
    for first, last, group in group_spans(text.lowered[slice(*span)]):
        if group in _GROUP_ENTITIES:
            yield _group_term(setting, text, first, last, group)


def _group_term(setting: Setting, text: Text, start: int, end: int, group: str) -> Term:
    name, kind = _GROUP_ENTITIES[group]
    wording = name if kind == "population" else _graded(setting, text, start, end)
    return Term(wording, setting.recognizer.entity(name, kind), kind)


def _graded(setting: Setting, text: Text, start: int, end: int) -> str:
    grade = _GRADED.search(text.lowered, max(0, start - 45), start)
    return spelled_out(setting.recognizer, text.wording(grade.start() if grade else start, end))


def _thresholds(setting: Setting, caution: Caution) -> list[str]:
    whole = read_statement(" ".join(setting.text.text[slice(*span)] for span in caution.spans))
    proviso = _PROVISO.search(setting.text.text, *caution.span)
    return [*thresholds(whole), *([tidy(proviso[0])] if proviso else [])]
