attempts = []


def bake(flavour, context):
    """The oven fails at the first attempt on each burnt cake."""
    attempts.append(context.key)
    if flavour == "burnt" and attempts.count(context.key) == 1:
        raise OSError("the oven is out")
    return {"number": "A-1"}
