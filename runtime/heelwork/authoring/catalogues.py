def translation_faults(flow):
    return []
