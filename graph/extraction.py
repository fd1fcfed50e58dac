"""`Extractor`: adds to a library the facts that a chat model finds in its passages."""

from collections.abc import Callable, Sequence

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage

from guidegraph.graph.chat import Chat, load_chat
from guidegraph.graph.context import AgentSettings
from guidegraph.graph.errors import StepFailed
from guidegraph.kg.knowledge.model.plan import plan_calls
from guidegraph.kg.knowledge.model.prompts import Prompt
from guidegraph.kg.knowledge.model.records import Estimate, ExtractionReport, Response
from guidegraph.kg.knowledge.model.run import ExtractionRun
from guidegraph.kg.library import Library


class Extractor:
    """`model` is "PROVIDER:NAME" or a LangChain chat model."""

    def __init__(
        self, library: Library, model: str | BaseChatModel, *, settings: AgentSettings | None = None
    ) -> None:
        settings = settings or AgentSettings()
        self._library = library
        self._model = _ChatModel(load_chat(model, settings))

    def estimate(
        self, *, documents: Sequence[str] = (), max_passages: int | None = None
    ) -> Estimate:
        """What `run` would cost. Nothing is sent."""
        return plan_calls(self._library.snapshot(), self._model.name, documents, max_passages)[1]

    def run(
        self,
        *,
        documents: Sequence[str] = (),
        max_passages: int | None = None,
        on_progress: Callable[[str, float], None] | None = None,
    ) -> ExtractionReport:
        """Makes only the calls that no earlier run has had an answer to."""
        snapshot = self._library.snapshot()
        return ExtractionRun(snapshot, self._model, documents, max_passages).run(on_progress)


class _ChatModel:
    def __init__(self, chat: Chat) -> None:
        self._chat, self.name = chat, chat.name

    def ask(self, prompt: Prompt, data: str, max_tokens: int | None) -> Response:
        messages = [SystemMessage(prompt.instructions), HumanMessage(data)]
        try:
            reply = self._chat.structured(prompt.schema, messages, max_tokens=max_tokens)
        except StepFailed as failure:
            return Response(str(failure), failure.input_tokens, failure.output_tokens)
        return Response(reply.value, reply.input_tokens, reply.output_tokens)
