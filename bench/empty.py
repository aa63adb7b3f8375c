"""What FastAPI costs by itself: a route that reads the call, and does nothing with it."""

from fastapi import FastAPI, Request

app = FastAPI()


@app.post("/v1/flows/{flow}")
async def nothing(request: Request) -> dict[str, str]:
    await request.json()
    return {}
