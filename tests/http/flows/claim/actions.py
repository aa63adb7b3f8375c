def pay():
    return {}
