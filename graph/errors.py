"""What can go wrong with a chat model."""

from guidegraph.kg.errors import GuidegraphError


class ModelError(GuidegraphError):
    """The model is set up wrongly or cannot be reached. No step falls back on this."""

    thread: str | None = None  # in which asking the question again resumes it


class StepFailed(GuidegraphError):
    """One call gave nothing usable, so that step falls back. The tokens were spent all the same."""

    def __init__(self, message: str, *, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(message)
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens
