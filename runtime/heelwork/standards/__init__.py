"""Other people's formats, generated from a flow or compiled to one. The engine knows none of them."""
