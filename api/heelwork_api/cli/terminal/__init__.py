"""`heelwork chat`: a flow in the terminal, for a person alone or through a model."""
