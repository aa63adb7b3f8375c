"""A file as people really save it gives the clean file's flow, or a message that names the cause."""

import pytest

from heelwork import FlowError, load_flows
from scenario import write_flow

CLEAN = """\
flow: test
fields:
  town:
    question: Var bor du, Åsa?
steps:
  - ask: town
  - end: done
"""


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r").encode(), id="CR"),
        pytest.param(CLEAN.replace("\n", "  # A note\n\n").rstrip().encode(), id="comments and blank lines"),
        pytest.param(f"---\n{CLEAN}...\n---\n".encode(), id="document markers"),
        pytest.param(CLEAN.replace("  ", "    ").encode(), id="deeper indents"),
    ],
)
def test_the_way_a_file_is_saved_changes_neither_the_flow_nor_its_version(load, saved):
    flow = load(saved)
    assert flow.fields["town"].spec.question == "Var bor du, Åsa?"
    assert flow.version == load(CLEAN).version


def test_lines_are_counted_alike_after_a_byte_order_mark_and_crlf(faults):
    saved = CLEAN.replace("ask: town", "ask: twon").replace("\n", "\r\n").encode("utf-8-sig")
    assert faults(saved) == [(6, "unknown path 'twon': did you mean 'town'?")]


@pytest.mark.parametrize("directive", ["", "%YAML 1.1\n---\n"])
@pytest.mark.parametrize("word", ["NO", "yes", "on", "n", "01234", "0x1F", "1_000", "12:30", "2021-04-03", ".inf"])
def test_what_json_would_not_call_a_number_or_a_boolean_is_text(load, directive, word):
    flow = load(f"{directive}flow: test\nfields:\n  a:\n    enum:\n      - {word}\nsteps: [end: done]".encode())
    assert flow.fields["a"].values == [word]
    assert flow.fields["a"].rules.schema["type"] == "string"


def test_numbers_and_booleans_are_what_they_look_like(load):
    flow = load("fields: {a: {enum: [0, -2, 2.5, 1e3, True, false, '7']}}\nsteps: [end: done]")
    assert repr(flow.fields["a"].spec.enum) == "[0, -2, 2.5, 1000.0, True, False, '7']"


def test_an_emoji_written_as_two_escapes_is_one_character(load):
    assert load('title: "\\ud83d\\udc36"\nsteps: [end: done]').spec.title == "🐶"


@pytest.mark.filterwarnings("error")
def test_anchors_and_merges_work_and_a_keys_own_value_wins(load):
    flow = load("""
        fields:
          a: &small {type: integer, maximum: 5}
          b: {<<: *small, maximum: 9}
          c: &small {maxLength: 2}
          d: *small
        steps: [end: done]
    """)
    assert flow.fields["b"].rules.schema == {"type": "integer", "maximum": 9}
    assert flow.fields["d"].rules.schema == {"type": "string", "maxLength": 2}


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        ("    question", "\tquestion", 4, "indent with spaces"),
        ("flow: test", "flow:\xa0test", 1, "no-break space"),
        ("Var bor", "Ort: var bor", 4, "quote text with :"),
        ("Var bor du, Åsa?", "{town} is it?", 4, "quote text with : # {"),
        ("Var bor", '"Var bor', 4, "close the quote"),
        ("ask: town", "ask: [town", 7, "close the bracket that opens on line 6"),
        ("question: Var bor du, Åsa?", 'pattern: "^\\d+$"', 4, "single quotes"),
        ("Var bor du, Åsa?", "*Var* bor du?", 4, "quote text that starts with *"),
        ("Var bor", "Var\x0bbor", 4, "control character U+000B"),
        ("steps:", "steps", 5, "with a colon and a space"),
        ("flow: test", "```yaml\nflow: test", 1, "remove the lines with ```"),
        ("flow: test", "%YAML 1.3\n---\nflow: test", 0, "not valid YAML"),
        ("Var bor du, Åsa?", '"\\UFFFFFFFF"', 0, "not valid YAML"),
        ("Var bor du, Åsa?", "!env QUESTION", 4, "quote the text"),
        ("steps:", "---\nsteps:", 1, "one YAML document"),
        (CLEAN, "- ask: town", 1, "with keys at its top"),
        (CLEAN, "# To do\n", 1, "the file is empty"),
    ],
)
def test_broken_yaml_names_the_line_to_mend(faults, old, new, line, fix):
    ((found, message),) = faults(CLEAN.replace(old, new).encode())
    assert found == line
    assert fix in message


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 4), ("utf-16", 1)])
def test_another_encoding_is_named_and_not_guessed(faults, encoding, line):
    assert faults(CLEAN.encode(encoding)) == [(line, "not UTF-8: save the file as UTF-8")]


def doubling(first, shape):
    """Sixty lines that describe 2 ** 60 values."""
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {shape}\n".replace("*", f"*a{n}") for n in range(60))


@pytest.mark.parametrize(
    ("tail", "limit"),
    [
        pytest.param(doubling("[x]", "[*, *]"), "with its aliases expanded", id="lists of aliases"),
        pytest.param(doubling("{x: 1}", "{<<: [*, *]}"), "with its aliases expanded", id="merges"),
        pytest.param(doubling("x" * 100_000, "[*, *]"), "with its aliases expanded", id="long text"),
        pytest.param("a: &a [*a]", "with its aliases expanded", id="an alias of itself"),
        pytest.param("a: " + "{a: " * 100_000, "nested deeper than 48", id="braces"),
        pytest.param("a:\n" + "- " * 100_000, "nested deeper than 48", id="dashes"),
        pytest.param("#" * 2**20, "larger than 1 MiB", id="size"),
    ],
)
def test_a_runaway_file_is_refused_before_it_is_expanded(faults, tail, limit):
    ((_, message),) = faults((CLEAN + tail).encode())
    assert limit in message


@pytest.mark.parametrize(("count", "loads"), [(50, True), (51, False)])
def test_includes_are_counted(tmp_path, count, loads):
    (tmp_path / "part.yaml").write_text("steps: []")
    write_flow(tmp_path, "steps:\n" + "- include: part.yaml\n" * count + "- end: done")
    if loads:
        assert len(load_flows(tmp_path)[0].steps) == 51
    else:
        with pytest.raises(FlowError, match=r"flow\.yaml:52: .* number over 50"):
            load_flows(tmp_path)


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        *((name, True) for name in ("actions.py", "rates.json", "rates.toml", "rates.csv", "../shared/rates.csv")),
        *((name, False) for name in ("README.md", "dialogues/one.yaml", "data/rates.csv")),
    ],
)
def test_the_version_follows_the_code_and_data_beside_the_flow(load, tmp_path, file, counts):
    text = "steps: [include: ../shared/part.yaml, end: done]"
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/part.yaml").write_text("steps: []")
    before, path = load(text).version, tmp_path / "flow" / file
    path.parent.mkdir(exist_ok=True)
    path.write_text("1")
    assert (load(text).version != before) == counts


def catalogue(root, translation, flags=""):
    file = root / "locales/sv/LC_MESSAGES/test.po"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(f'{flags}msgid "Where?"\r\nmsgstr "{translation}"\r\n'.encode("utf-8-sig"))
    return file


TRANSLATED = "fields: {locale: {enum: [en, sv]}, town: {question: 'Where?'}}\nsteps: [ask: town, end: done]"


def test_a_flows_own_translation_wins_over_the_projects_unless_it_is_fuzzy(scenario, tmp_path):
    folder = write_flow(tmp_path / "flows/test", TRANSLATED)

    def question():
        return scenario(folder).start({"locale": "sv"})["question"]

    assert question() == "Where?"
    catalogue(tmp_path, "Var då?")
    assert question() == "Var då?"
    catalogue(folder, "Var någonstans?", "#, fuzzy\r\n")
    assert question() == "Var då?"
    catalogue(folder, "Var någonstans?")
    assert question() == "Var någonstans?"


def test_a_broken_catalogue_is_a_fault_on_its_line(tmp_path):
    catalogue(write_flow(tmp_path, TRANSLATED), "Var?").write_text('msgid "Where?"\nmgstr "Var?"\n')
    with pytest.raises(FlowError, match=r"test\.po:2: not a valid \.po file"):
        load_flows(tmp_path)


def test_a_language_in_capitals_has_heelworks_own_messages(scenario):
    chat = scenario("language: SV\nfields: {ok: {}}\nsteps: [confirm: ok, end: done]")
    assert chat.start()["text"] == chat.flow.languages["sv"].say("Is this correct?") != "Is this correct?"
