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

ROUTES = {
    "topical": "topical",
    "ophthalmic": "topical",
    "oral": "systemic",
    "systemic": "systemic",
    "intravenous": "systemic",
    "intramuscular": "systemic",
    "inhaled": "inhaled",
    "intravitreal": "intravitreal",
    "intralesional": "intralesional",
}

_ADJECTIVE = re.compile(r".{2,}(?:al|ic|ous|[lu]ar|ive|[ao]ry|ile|oid|ian|[ai]ble|ant|ent)$")
_NOUNS_LIKE_ADJECTIVES = re.compile(
    r"(?:ment|patient|agent|event|infant|transplant|history|animal|withdrawal|removal|trial"
    r"|referral|interval|hospital|individual|steroid|fluid|relative|additive|preservative"
    r"|chemical|metal|cosmetic|irritant|antibiotic|diuretic|content|detergent|solvent|vegetable"
    r"|variable)$"
)


def is_adjective(word: str) -> bool:
    return bool(_ADJECTIVE.match(word)) and not _NOUNS_LIKE_ADJECTIVES.search(word)


_ORGANS = _set(
    "heart cardiac ventricular renal kidney liver hepatic respiratory marrow ovarian adrenal organ"
)
_NO_ORGAN = "".join(f"(?<!{organ} failure)" for organ in sorted(_ORGANS))

NEGATION = re.compile(
    r"\b(?:(?<!or may )not(?! only| limited)|no|never|neither|nor|none|cannot|unlikely|rarely"
    rf"|(?<!with or )without|against|fail\w*{_NO_ORGAN}|ineffective|less|little)\b|n['’]t\b"
)

ADVISED_AGAINST = re.compile(
    r"(?:not (?:\w+ )?(?:recommended|advised|effective|indicated|be used|for use)|do not|avoid"
    r"|ineffective|no (?:benefit|effect|role)|contraindicated)\b"
)

DOUBT = re.compile(
    r"\?|\b(?:insufficient|inconclusive|inconsistent|conflicting|controversial|unclear|unknown"
    r"|uncertain|unproven|debated?|whether|hypothes\w+|theoretical\w*|speculat\w+|postulated"
    r"|investigational|experimental|under investigation|once thought|historically|in the past"
    r"|(?:no|limited|little|lack of|not enough|scant) (?:\w+ ){0,2}(?:evidence|data)"
    r"|(?:further|more|future) (?:research|stud\w+)|remains? to be|not been (?:\w+ )?"
    r"(?:established|shown|proven|studied|demonstrated)|no longer)\b"
)

NARRATION = re.compile(
    r"\b(?:trials?|rcts?|randomi[sz]ed|placebo|meta-analys\w+|cohort|participants|subjects|enrolled"
    r"|compared (?:with|to)|versus|vs|were|committee|et al|in vitro|rats?|mice|rabbits?|dogs"
    r"|animal models?|(?:in|juvenile) animals"
    r"|(?:this|one|a|the|another) (?:\w+ )?study)\b|\b[np] ?[=<] ?[.\d]"
)

# Sections that tell how a document was made, or what is not yet known.
BACK_MATTER = re.compile(
    r"\b(?:research|references|bibliography|methodology|acknowledg\w+|disclosures?|rationale"
    r"|conflicts? of interest|why the committee|committee (?:members|discussion)|clinical studies"
    r"|literature search\w*|nonclinical|pharmacokinetics?|pharmacodynamics?|animal (?:data|studies)"
    r"|update information|might affect practice)\b"
    r"|^[\W\d]*(?:(?:materials and )?methods?|abbreviations|(?:table of )?contents)\W*$"
)

# What may follow the name of a drug or a test without changing which one is meant.
FORMS = _set(
    """therapy therapies treatment treatments monotherapy tablet tablets capsule capsules cream
    creams ointment ointments gel lotion foam shampoo shampoos solution drops injection injections
    drug drugs agent agents medication medications medicine medicines preparation preparations
    product products class hydrochloride hcl sodium usp use test tests testing level levels
    intravitreal inhaler inhalers patch spray infusion measurement measurements examination
    assessment imaging supplement supplements supplementation"""
)
