def free_slots():
    return {
        "slots": [{"value": 900, "label": "Morning"}, {"value": 1400, "label": "Afternoon"}],
        "trailer": {"fee": "none"},
    }
