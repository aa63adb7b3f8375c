"""What FastAPI costs by itself."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/v1/flows/{flow}")
async def nothing() -> dict[str, str]:
    return {}
