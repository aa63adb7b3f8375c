"""Other people's formats that compile to a flow: kits, Bookable records and service directories."""
