"""What a kit's check `no-personal-data` finds."""

import pytest

from heelwork.standards.kit.personal import personal_data


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("write to a.b+c@example.co.uk", "email"),
        *((number, "phone") for number in ("555-0100", "(212) 555 0100", "+46 70 174 06 05", "06.39.98.12.34")),
        *((number, "phone") for number in ("５５５‐０１００", "Tel:2125550100", "212.555.0100", "078-05-1120")),
        *(
            (place, "street")
            for place in ("12 Old Mill Lane", "4b baker street", "PO Box 7", "Storgatan 3", "9 rue Hugo")
        ),
        *((name, "name") for name in ("ask Mrs Okafor", "Dr. Éluard", "her name is ada")),
        *((text, None) for text in ("2026-06-12", "12/06/2026 10:30", "2026-06-12T10:30:00Z", "2025-2026", "24/7")),
        *((text, None) for text in ("09:00-17:00 18:00-21:00", "0900-1730", "9.00 - 17.30", "O-12", "1,250,000.50")),
        *((text, None) for text in ("2 food drives", "3 legal aid court sessions", "ab" + "12345678" * 7 + "cd")),
        ("123e4567-e89b-12d3-a456-426614174000", None),
        ("Ada Okafor was followed home from the station", None),  # Beyond it, as the manual says.
    ],
)
def test_personal_data_is_found_by_its_shape_anywhere_in_a_value(text, kind):
    for value in (text, {"a": [{"b": text}]}, {text: 1}):
        assert kind in personal_data(value) if kind else personal_data(value) is None
