import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guidegraph.graph.datafiles import read_data
from guidegraph.graph.triage import asks_about_photo, find_emergency, missing_context
from guidegraph.graph.triage.patterns import pattern
from guidegraph.kg.settings import LibrarySettings


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("chset pain and cant brethe plese help", "cardiac"),
        ("I had a stent last year and now I have crushing chest pain", "cardiac"),
        ("No fever, but my chest is tight and I am sweating", "cardiac"),
        ("Her speech was slurred an hour ago but she is fine now", "stroke"),
        ("Why is my dad's face drooping?", "stroke"),
        ("my tongue is swelling after a wasp sting", "anaphylaxis"),
        ("I took 30 paracetamol and feel fine now", "poisoning"),
        ("I don't want to be alive any more", "self_harm"),
        ("32 weeks pregnant and I'm bleeding", "obstetric"),
        ("my 3 week old has a fever", "child"),
        ("bleach splashed in my eye", "eye_injury"),
        ("I have sciatica and today I can't control my bladder", "spinal"),
        ("he is not breathing", "breathing"),
    ],
)
def test_red_flags(question, kind):
    assert find_emergency(question).kind == kind


def test_an_emergency_in_words_that_no_rule_has():
    assert find_emergency("my toddler pulled a pan of boiling pasta over herself")


@pytest.mark.parametrize(
    "question",
    [
        "What are the warning signs of a stroke?",
        "sudden vision loss differential diagnosis",
        "My father had crushing chest pain in 2015. What blood pressure should he aim for?",
        "I have a mild headache but no fever, stiff neck or rash. Is ibuprofen ok?",
        "If my child ever swallows a battery, what should I do?",
        "I'm revising: patient has crushing chest pain and sweating, first drug?",
        "I'm not suicidal, just fed up with these spots",
        "My skin is peeling and burns a bit on my face since starting adapalene",
        "I've had the same few floaters for years, should I mention them?",
        "A friend once overdosed on aspirin. What does it do to the stomach?",
        "高血压急症的治疗原则是什么？",
        "",
    ],
)
def test_not_an_emergency(question):
    assert find_emergency(question) is None


def test_advice_is_in_the_askers_language():
    assert "急救电话" in find_emergency("我爸突然半边身子动不了").advice
    assert "crisis line" in find_emergency("I want to kill myself").advice


def test_rules_work_without_the_embedder(tmp_path):
    broken = LibrarySettings(embedder=str(tmp_path), models_dir=tmp_path / "models")
    assert find_emergency("he is not breathing", settings=broken)
    assert find_emergency("my elbows are dry and itchy", settings=broken) is None


def test_every_rule_and_example_names_something_that_exists():
    data = read_data("emergencies")
    for kind in data["kinds"]:
        assert not any(character.isdigit() for character in kind["advice"] + kind["advice_zh"])
        for name in " ".join(kind["rules"]).replace("+", " ").replace("|", " ").split():
            assert not pattern("context" if name in data["context"] else "signs", name).search("")
    assert set(read_data("examples")) - {"ordinary"} <= {kind["name"] for kind in data["kinds"]}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("0123456789 ,.!?-\n", max_size=30), st.booleans())
def test_case_and_noise_do_not_hide_an_emergency(noise, shout):
    question = f"{noise}. my wife is unconscious. {noise}"
    assert find_emergency(question.upper() if shout else question)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Here's a photo of my mole, is it cancer?", True),
        ("I've attached a picture, what is this rash?", True),
        ("Can you tell what it is from the photo?", True),
        ("帮我看看这张照片是不是湿疹", True),
        ("When is photodynamic therapy used?", False),
        ("How often is fundus photography repeated?", False),
        ("What does the image on page 16 show?", False),
        ("Should I take photos of my acne to track it?", False),
        ("Does this clinical picture fit rosacea?", False),
    ],
)
def test_photographs(question, expected):
    assert asks_about_photo(question) is expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (
            "What dose of aciclovir should I give?",
            ["age", "pregnancy", "kidney function", "weight"],
        ),
        ("Dose of aciclovir for a 6-year-old boy of 20 kg?", ["kidney function"]),
        ("Can I take aciclovir? I'm pregnant, 60 kg, eGFR 90.", []),
        ("How does shingles spread?", []),
    ],
)
def test_missing_context(question, expected):
    answer = "Children take 20 mg/kg. Halve it if eGFR is below 25. Seek advice in pregnancy."
    assert missing_context(question, answer) == expected
    assert missing_context(question, "Take it with water.") == []
