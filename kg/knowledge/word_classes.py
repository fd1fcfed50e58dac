"""The closed classes of English words on which the rules lean."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


AILMENTS = ("disease", "symptom", "sign")
REMEDIES = ("drug", "treatment")

FUNCTION_WORDS = _set(
    """a an the this that these those some any all each every other others another such same both
    either neither no not nor and or but if when whenever unless while whereas although though
    because since so as than then of in on at to for from by with without within into onto over
    under about above below between among after before during until despite via per through against
    upon versus vs who whom whose which what where how why whether it its they them their he she his
    her we our us you your i there here also only even very more most less least much many few
    several often usually however therefore thus eg ie e g etc see including include includes
    like"""
)

VERBS = _set(
    """is are was were be been being am has have had having do does did can cannot could may might
    must shall should will would include includes included occur occurs occurred appear appears seem
    seems remain remains show shows showed shown suggest suggests suggested require requires
    required recommend recommends recommended found made make makes given give gives take takes
    taken taking used using consider considered offer offered need needs needed provide provides
    depend depends vary varies tend tends become becomes develop develops refer ensure advise
    discuss explain ask tell call avoid stop continue perform performed reported noted observed seen
    identified described compared based leads leading resulting causing allow allows help helps
    reduces increases improves indicate indicates involve involves get gets go goes keep follow
    follows confirm assess evaluate determine obtain check exists exist defined termed"""
)

# They say which case of a thing is meant, and do not make it another thing.
QUALIFIERS = _set(
    """mild moderate severe acute chronic active advanced early late persistent recurrent refractory
    resistant uncontrolled untreated suspected confirmed established existing preexisting new known
    serious significant symptomatic asymptomatic possible potential common rare typical underlying
    previous prior current adult childhood pediatric clinical certain various different specific
    particular important major minor main primary additional further appropriate effective standard
    routine regular initial first second third single multiple following above similar related
    associated general simple positive negative normal abnormal high low good best available two
    three four five one own whole relevant alternative useful newer older potent"""
)

# With a word such as "therapy" or "test" they still name no particular one.
GENERIC_MODIFIERS = _set(
    """combination preventive medical drug maintenance pharmacologic pharmacological adjunctive
    first-line second-line long-term diagnostic screening dual triple laboratory inclusion exclusion
    eligibility referral conventional"""
)

# They end as the name of a disease, test or treatment does, and alone are none.
FALSE_ENDINGS = _set(
    """diagnosis prognosis misdiagnosis apoptosis mitosis meiosis symbiosis osmosis empathy sympathy
    diploma aroma stoma oklahoma academia bohemia therapy monotherapy pharmacotherapy geography
    biography autobiography bibliography photography demography geometry program anatomy dichotomy
    choreography cinematography discography filmography"""
)

_ADJECTIVE = re.compile(r".{2,}(?:al|ic|ous|[lu]ar|ive|[ao]ry|ile|oid|ian|[ai]ble|ant|ent)$")
_NOUNS_LIKE_ADJECTIVES = re.compile(
    r"(?:ment|patient|agent|event|infant|transplant|history|animal|withdrawal|removal|trial"
    r"|referral|interval|hospital|individual|steroid|fluid|relative|additive|preservative"
    r"|chemical|metal|cosmetic|irritant|antibiotic|diuretic|content|detergent|solvent|vegetable"
    r"|variable)$"
)


def is_adjective(word: str) -> bool:
    return bool(_ADJECTIVE.match(word)) and not _NOUNS_LIKE_ADJECTIVES.search(word)


# What may follow the name of a drug or a test without changing which one is meant.
FORMS = _set(
    """therapy therapies treatment treatments monotherapy tablet tablets capsule capsules cream
    creams ointment ointments gel lotion foam shampoo shampoos solution drops injection injections
    drug drugs agent agents medication medications medicine medicines preparation preparations
    product products class hydrochloride hcl sodium usp use test tests testing level levels
    intravitreal inhaler inhalers patch spray infusion measurement measurements examination
    assessment imaging supplement supplements supplementation"""
)
