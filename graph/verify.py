"""What of a draft can be shown: only what its sources, as they now stand, bear out."""

from dataclasses import dataclass, field

from guidegraph.graph.answer import Verdict
from guidegraph.graph.node_context import NodeContext
from guidegraph.graph.state import Draft, Sentence
from guidegraph.kg.clinical.sections import roles_of
from guidegraph.kg.clinical.statement import read_statement
from guidegraph.kg.passages import Passage


@dataclass
class Verified:
    statements: list[tuple[Sentence, Verdict]] = field(default_factory=list)
    dropped: int = 0


def verify_draft(node: NodeContext, draft: Draft) -> Verified:
    verified, warnings = Verified(dropped=draft.dropped), node.step.warnings
    warnings += ["A sentence was dropped because its source does not support it."] * draft.dropped
    for sentence in draft.sentences:
        passages = node.passages(quote.key for quote in sentence.quotes)
        if len(passages) < len({quote.key for quote in sentence.quotes}):
            verified.dropped += 1
            warnings.append("A source was removed or replaced while this was answered. Ask again.")
        elif sentence.text:
            verified.statements.append(
                (sentence, "from_image" if sentence.from_image else "checked")
            )
        elif not (node.question.after_overdose and any(map(_gives_usual_dose, passages.values()))):
            verified.statements.append((sentence, "quoted"))
    return verified


def _gives_usual_dose(passage: Passage) -> bool:
    is_on_overdose = any("overdose" in roles_of(part) for part in (*passage.path, passage.text))
    return not is_on_overdose and read_statement(passage.text).gives_dose
