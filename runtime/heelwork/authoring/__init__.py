"""The flow author's tools: dialogues, the checker, diagrams and catalogues."""
