import json

from httpx import Response


async def carrier(request):
    parcel = json.loads(request.content)
    return Response(200, json={"price": round(parcel["weight"] * 40), "trackingId": f"T-{parcel['country']}"})
