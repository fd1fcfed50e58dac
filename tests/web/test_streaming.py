import asyncio
import time

from guidegraph.web.documents import ProgressEvent
from guidegraph.web.streaming import EventStream


def test_work_learns_that_the_caller_hung_up_and_the_response_outlasts_it():
    happened = []

    def work(emit):
        while emit(ProgressEvent(done=0)):
            time.sleep(0.01)
        time.sleep(0.05)
        happened.append("work ended")

    async def hang_up_after_one_line():
        heard = asyncio.Event()

        async def send(message):
            if message.get("body"):
                heard.set()

        async def receive():
            await heard.wait()
            return {"type": "http.disconnect"}

        await EventStream(work)({"type": "http"}, receive, send)
        happened.append("response ended")

    asyncio.run(hang_up_after_one_line())
    assert happened == ["work ended", "response ended"]
