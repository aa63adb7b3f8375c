tried = set()


def pay(payee, amount):
    """The first attempt to pay a closed account fails."""
    if payee == "Closed" and amount not in tried:
        tried.add(amount)
        raise ValueError("the account is closed")
