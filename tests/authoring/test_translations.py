"""`heelwork translations`, and what `check` says of catalogues."""

import unicodedata

import pytest

from heelwork import FlowError, load_flows
from heelwork.flow.catalogues import read_catalogue

FLOW = """
    flow: hello
    fields:
      locale: {enum: [en, sv]}
      name: {question: What is your name?}
    steps:
      - ask: name
      - {end: done, text: 'Say "hi", {name}.'}
"""
FILE = "locales/sv/LC_MESSAGES/hello.po"
SWEDISH = """\
# A translator's note.
msgid "What is your name?"
msgstr "Vad heter du då?"

msgid "Say \\"hi\\", {name}."
msgstr "Säg hej, {name}."
"""
IN_SWEDISH = "dialogue: d\nturns: [{start: {locale: sv}, says: Vad heter du då?}]"


@pytest.fixture
def hello(author):
    return author.flow(FLOW, actions=None)


def warnings(author):
    return [line for line in author.run("check", "flow").output.splitlines() if ": warning: " in line]


def test_a_language_without_a_catalogue_is_one_warning_and_the_command_starts_one(hello):
    (warning,) = warnings(hello)
    assert warning.startswith("flow/flow.yaml:3: warning: 'sv' is offered, and has no catalogue")
    assert hello.run("translations", "flow") == (0, f"flow/{FILE}: 2 added, 2 to translate\n")
    assert hello.run("translations", "flow") == (0, f"flow/{FILE}: 0 added, 2 to translate\n")
    assert [line.partition(" has no translation in sv")[0] for line in warnings(hello)] == [
        'flow/flow.yaml:4: warning: "What is your name?"',
        'flow/flow.yaml:7: warning: "Say "hi", {name}."',
    ]


def test_a_translation_with_other_placeholders_is_reported_at_its_line(hello):
    hello.write(FILE, SWEDISH.replace("hej, {name}", "hej, {namn}"))
    assert warnings(hello) == [f"flow/{FILE}:5: warning: this translation's placeholders differ: it needs {{name}}"]


def test_a_reworded_text_starts_from_its_old_translation_which_is_not_used_yet(hello):
    file = hello.write(FILE, SWEDISH)
    hello.flow(FLOW.replace("your name", "your full name"), actions=None)
    assert '"What is your name?" is not in the flow' in hello.run("translations", "flow").output
    assert file.read_text() == f'{SWEDISH}\n#, fuzzy\nmsgid "What is your full name?"\nmsgstr "Vad heter du då?"\n'
    assert len(warnings(hello)) == 1


def test_labels_checks_edges_and_refusals_are_extracted_and_hints_are_not(author):
    flow = """
        title: Title
        fields:
          a: {enum: [x], label: Label, labels: {x: Value}, hint: Hint, check: {that: a != null, message: Check}}
        steps:
          - ask: a
          - {call: work, on: {failure: {goto: done, text: Edge}}}
          - end: done
    """
    author.flow(flow, "from heelwork import Refuse\ndef work():\n    raise Refuse('a', 'Refusal')")
    assert author.run("translations", "flow", "--add", "pt-BR").status == 0
    file = author.folder / "locales/pt_BR/LC_MESSAGES/test.po"
    file.write_text(file.read_text().replace('msgstr ""\n', 'msgstr "x"\n').replace('msgstr "x"', 'msgstr ""', 1))
    assert set(read_catalogue(file)) == {"Title", "Label", "Value", "Check", "Edge", "Refusal"}
    assert author.run("translations", "flow", "--add", "../x").status == 1


@pytest.mark.parametrize(
    "saved",
    [
        SWEDISH.encode("utf-8-sig"),
        SWEDISH.replace("\n", "\r\n").encode(),
        SWEDISH.rstrip().encode(),
        unicodedata.normalize("NFD", SWEDISH).encode(),
    ],
    ids=["bom", "crlf", "no last line end", "decomposed accents"],
)
def test_a_catalogue_can_be_read_and_added_to_however_it_was_saved(hello, saved):
    hello.write(FILE, saved)
    assert warnings(hello) == []
    hello.flow(FLOW.replace("fields:", "title: Greeting\n    fields:"), actions=None)
    assert hello.run("translations", "flow").output.endswith("1 added, 1 to translate\n")
    assert len(warnings(hello)) == 1
    hello.passes(IN_SWEDISH)


@pytest.mark.parametrize("saved", [SWEDISH.encode("cp1252"), SWEDISH.replace("msgstr", "msgstring").encode()])
def test_a_broken_catalogue_is_named_and_left_as_it_is(hello, saved):
    file = hello.write(FILE, saved)
    status, output = hello.run("translations", "flow")
    assert status == 1 and output.startswith(f"flow/{FILE}:") and file.read_bytes() == saved


ENTRY = 'msgid "What is your name?"\nmsgstr "Wie heißt du?"\n'
TEMPLATE_HEADER = """\
#, fuzzy
msgid ""
msgstr ""
"POT-Creation-Date: \\n"
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\\n"
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

"""
OBSOLETE = '#, fuzzy\n#~| msgid "Name?"\n#~ msgid "What is your name?"\n#~ msgstr ""\n#~ "Name?"\n\n'
IN_CONTEXT = 'msgctxt "form"\nmsgid "What is your name?"\nmsgstr "Name"\n'
PLURAL = 'msgid "a day"\nmsgid_plural "days"\nmsgstr[0] "a"\nmsgstr[1] "b"\nmsgstr[2] "c"\n'


def question(author, locale, **catalogues):
    author.flow(FLOW.replace("sv", locale), actions=None)
    for folder, text in catalogues.items():
        author.write(f"locales/{folder}/LC_MESSAGES/hello.po", text)
    [flow] = load_flows(author.folder)
    return flow.languages[locale].say("What is your name?")


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(TEMPLATE_HEADER + ENTRY, id="a template's header"),
        pytest.param(OBSOLETE + ENTRY + OBSOLETE, id="obsolete entries"),
        pytest.param(f"{IN_CONTEXT}\n{ENTRY}\n{IN_CONTEXT}", id="the text in other contexts"),
        pytest.param(f'msgctxt "hello.name"\n{ENTRY}', id="only in a context"),
        pytest.param(f"{PLURAL}\n{ENTRY}\n{ENTRY}", id="plurals, and an entry twice"),
        pytest.param(f'#note\n#: flow.yaml:4\n#,python-brace-format\n#| msgid "Name"\n{ENTRY}', id="comments"),
        pytest.param('msgid ""\n"What is "\n"your name?"\nmsgstr\t"Wie "\n  "heißt du?"  ', id="wrapped"),
    ],
)
def test_a_catalogue_is_read_as_translation_tools_save_it(author, saved):
    assert question(author, "de", de=saved) == "Wie heißt du?"


@pytest.mark.parametrize("saved", ["", "# Nothing yet\n", f"#,fuzzy\n{ENTRY}", ENTRY.replace("Wie heißt du?", " ")])
def test_an_unfinished_translation_leaves_the_text_as_written(author, saved):
    assert question(author, "de", de=saved) == "What is your name?"


@pytest.mark.parametrize(
    "broken",
    [
        "msgstr Wie heißt du?",
        'msgstr "Wie heißt du?',
        "msgstr “Wie heißt du?”",
        'msgstr "Wie "heißt" du?"',
        'msgstr "Wie heißt du?" # informal',
        'msgstr "Wie heißt du?\\"',
        'msgstr "Wie hei\\303\\237t du?"',
        "<<<<<<< HEAD",
        'msgid "Another"',
    ],
)
def test_a_broken_entry_is_a_fault_at_its_line_and_never_a_cut_text(author, broken):
    with pytest.raises(FlowError, match=r"hello\.po:3: not a valid \.po file"):
        question(author, "de", de=f'# A note\nmsgid "What is your name?"\n{broken}\n')


def test_two_translations_of_one_text_are_a_fault(author):
    with pytest.raises(FlowError, match=r"hello\.po:4: .* has another translation at line 1"):
        question(author, "de", de=f"{ENTRY}\n{ENTRY.replace('du', 'ihr')}")


@pytest.mark.parametrize(
    ("locale", "folders", "used"),
    [
        ("zh-TW", ["zh", "zh_TW"], "zh_TW"),
        ("zh-TW", ["zh_Hans", "zh_Hant"], "zh_Hant"),
        ("zh-TW", ["zh", "zh_CN"], None),
        ("pt-BR", ["pt", "pt-BR", "pt_PT"], "pt-BR"),
        ("pt_BR", ["pt-br"], "pt-br"),
        ("pt-PT", ["pt_BR"], None),
        ("de-AT", ["de", "de_CH"], "de"),
        ("sv", ["sv_SE", "sv_FI"], "sv_SE"),
        ("sv", ["sv", "sv_SE"], "sv"),
        ("sv", ["sv_SE.UTF-8"], "sv_SE.UTF-8"),
        ("sr-Latn", ["sr", "sr@latin"], "sr@latin"),
    ],
)
def test_a_language_takes_the_closest_catalogue_in_its_own_script(author, locale, folders, used):
    catalogues = {folder: ENTRY.replace("Wie heißt du?", folder) for folder in folders}
    assert question(author, locale, **catalogues) == (used or "What is your name?")


@pytest.mark.parametrize(("locale", "folder", "updated"), [("pt-BR", "pt-BR", "pt-BR"), ("de-AT", "de", "de_AT")])
def test_new_texts_go_to_the_catalogue_of_the_language_itself(author, locale, folder, updated):
    question(author, locale, **{folder: ENTRY})
    first, *_ = author.run("translations", "flow").output.splitlines()
    assert first == f"flow/locales/{updated}/LC_MESSAGES/hello.po: 1 added, 1 to translate"
