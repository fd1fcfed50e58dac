# The entity types and relations of the knowledge graph. To change them, copy this file and set
# GUIDEGRAPH_ONTOLOGY to the copy. docs/graph.md explains each field and the syntax of cues.

types:
  disease:
    description: A disease, disorder or injury
    endings: ["*itis", "*osis", "*iasis", "*emia", "*pathy", "*oma", "*dystrophy", "*hypertension"]
    heads: [disease, syndrome, disorder, deficiency, dystrophy]
  symptom:
    description: Something that a patient feels
    endings: ["*algia"]
  sign:
    description: Something that is seen or measured in a patient
    endings: ["*megaly", "*penia", "*plasia", "*uria"]
  drug:
    description: A medicine or a class of medicines
    endings: ["*mab", "*tinib"]
    heads: [inhibitor, blocker, agonist, antagonist, vaccine, supplement, analog, shampoo, additive]
  treatment:
    description: A procedure, device, therapy or change of habits
    endings: ["*ectomy", "*otomy", "*ostomy", "*plasty", "*therapy", "*coagulation", "*pexy"]
    heads: [surgery, diet, laser, implant, transplant, bath, peel]
  examination:
    description: A test, measurement, score or set of criteria
    endings: ["*scopy", "*ography", "*ometry", "*ogram"]
    heads: [test, testing, assay, biopsy, scan, imaging, culture, criteria, score, index, smear]
  risk_factor:
    description: A habit, exposure or trait that bears on health
  organism:
    description: A microbe or parasite
    endings: ["*virus", "*coccus", "*bacter", "*bacterium", "*bacillus", "*monas"]
  population:
    description: A group of patients, by age or state
  substance:
    description: A chemical or food that is not given as a medicine
  term:
    description: Anything else that a document names or defines

relations:
  definition:
    description: What the disease is
    subject: [disease]
    object: [term]
    form: clause
    sentence: "{subject} is {object}"
    cues:
      - "{subject} is/are defined/described as {object}"
      - "{subject} refers to {object}"
      - "{subject} is/are {object=a/an ... disease/disorder/condition/infection/syndrome/dermatosis/neuropathy/inflammation/illness/cancer/tumor/complication}"
    questions: [define, definition, meaning of, what does ... mean]

  alias:
    description: Another name for the same thing
    subject: [disease, drug, treatment, examination, sign, symptom]
    object: [disease, drug, treatment, examination, sign, symptom]
    form: phrase
    inverse: [alias]
    sentence: "{subject} is also called {object}"
    cues:
      - "{subject} is/are? also/otherwise/commonly/formerly/previously/sometimes/often known_as/called/termed/referred_to_as {object}"
      - "{subject} is/are synonymous with {object}"
    questions: [other/another name*, also called/known, same as]

  etiology:
    description: What causes the disease
    subject: [disease]
    object: [organism, disease, drug, substance, risk_factor]
    form: phrase
    sentence: "{subject} can be caused by {object}"
    headings: [causes, cause of, triggers, trigger/triggering/precipitating factors, etiolog*/aetiolog*, causative]
    cues:
      - "{subject} is/are/be ... triggered by {object}"
      - "{subject} ... caused by {object}"
      - "{subject} is/are/be due to {object}"
      - "{object} causes/cause/can_cause/may_cause {subject}"
      - "etiology/aetiology ... involves/involving/includes {object}"
      - "{subject} results/result from {object}"
      - "cause/causes/etiology/aetiology of {subject} is/are/include/includes {object}"
      - "{object} is/are a/an/the ... cause/causes of {subject}"
    section_cues: ["causes/triggers ... include/are {object}"]
    questions: [what causes, cause/causes of, caused by, etiolog*/aetiolog*]

  risk_factor:
    description: What makes the disease more likely
    subject: [disease]
    object: [risk_factor, disease, population, sign]
    form: phrase
    sentence: "{object} is a risk factor for {subject}"
    headings: [risk/predisposing factor*, at high/higher/increased/greater risk]
    cues:
      - "risk factors for/of/associated_with {subject} ... include/are {object}"
      - "risk/predisposing factors ... include/including/such_as {object}"
      - "risk factor for {subject} is {object}"
      - "factors ... associated with {subject} include {object}"
      - "{object} confer/confers ... risk of/for {subject}"
      - "{object} increases/increase ... susceptibility to {subject}"
      - "factors that increase ... risk of/for {subject} include/are {object}"
      - "{object} is/are/remains/as ... risk factor/factors for/of/in {subject}"
      - "{object} increase/increases/raises/doubles ... risk of/for {subject}"
      - "{object} is/are/been ... associated with ... increased/higher/greater risk of/for {subject}"
      - "{object} is/are/been ... associated with ... increased/higher/greater ... prevalence/incidence/susceptibility of/to {subject}"
      - "risk/prevalence/incidence of/for {subject} increases/rises with {object}"
      - "risk/prevalence/incidence of/for {subject} is ... higher/increased/greater/highest in/among/with {object}"
      - "risk factors ... associated with {subject} ... include/are {object}"
      - "{object} is/are/remains ... risk factor/factors"
      - "{object} predispose/predisposes ... to {subject}"
      - "{subject} is/are more common/prevalent/frequent/likely in/among {object}"
      - "people/persons/patients/individuals/those with {object} are also? at ... increased/high/higher/greater risk of/for {subject}"
    section_cues:
      - "factors ... include {object}"
      - "{object} is/are/been ... associated with ... increased/higher/greater ... susceptibility"
      - "{object} is/are/been strongly/consistently/significantly associated with {subject}"
    questions: [risk factor*, at risk, more likely to, increase*/raise* ... risk, predispos*]

  epidemiology:
    description: How common the disease is
    subject: [disease]
    object: [term]
    form: figure
    sentence: "{subject}, {object}"
    cues:
      - "prevalence/incidence of {subject} is/was/ranges/ranged/varies {object}"
      - "{subject} has/with a/an ... prevalence/incidence of {object}"
      - "{subject} affects/affecting {object}"
    questions: [how common, prevalence, incidence, how many people]

  pathogenesis:
    description: The mechanism by which the disease arises
    subject: [disease]
    object: [term, sign, disease, organism]
    form: phrase
    sentence: "The mechanism of {subject} involves {object}"
    cues:
      - "pathogenesis/pathophysiology/mechanism/mechanisms of {subject} ... involve/involves/involving/include/includes/including {object}"
      - "{subject} has a ... pathogenesis/pathophysiology involving {object}"
      - "{subject} pathogenesis ... involves/involving/includes {object}"
      - "pathogenesis/pathophysiology ... involves/involving/includes {object}"
      - "{object} play/plays ... role in the? pathogenesis/pathophysiology/development of {subject}"
      - "{object} contribute/contributes/implicated to/in the? pathogenesis/pathophysiology of {subject}"
      - "{object} contribute/contributes to the development of {subject}"
      - "{subject} is/are ... mediated/driven by {object}"
      - "{object} is/are ... driver/drivers/mediator/mediators of {subject}"
      - "{object} underlie/underlies/drive/drives {subject}"
      - "{object} is/are ... in the pathogenesis/pathophysiology of {subject}"
      - "{object} is/are ... central/key/fundamental/implicated/involved to/in {subject} pathogenesis/pathophysiology"
    section_cues:
      - "mechanisms/pathways ... include/involve/including {object}"
      - "{object} play/plays a/an central/key/major/important/critical/crucial/pivotal role"
    headings: [pathogenesis, pathophysiology]
    questions: [pathogenesis, pathophysiology, mechanism]

  symptom:
    description: What a patient with the disease feels
    subject: [disease]
    object: [symptom]
    form: phrase
    otherwise: sign
    sentence: "{object} is a symptom of {subject}"
    headings: [symptom/symptoms, ^presentation]
    cues:
      - "symptoms of {subject} ... include/are/such_as/including {object}"
      - "symptoms ... include/includes/included {object}"
      - "by/with ... symptoms such_as/including {object}"
      - "{subject} ... symptoms include/are {object}"
      - "symptom of {subject} is {object}"
      - "{object} is/are a/an/the ... symptom/symptoms of {subject}"
      - "patients/people/children with {subject} ... complain_of/experience/report/notice {object}"
      - "{subject} ... presents/present with ... symptoms of/such_as/including {object}"
    section_cues: ["{object} may/can develop/occur/appear", "include/includes {object}"]
    questions: [symptom*, feel like, how do i know]

  sign:
    description: What is found in a patient with the disease
    subject: [disease]
    object: [sign]
    form: phrase
    otherwise: symptom
    sentence: "{object} is a sign of {subject}"
    headings:
      - signs
      - ^findings/manifestations
      - clinical/essential/important/associated/typical/characteristic features/findings/manifestations/presentation
    cues:
      - "signs/features/findings/manifestations of {subject} ... include/are/such_as/including {object}"
      - "signs/manifestations/clinical_findings/clinical_features ... include {object}"
      - "{subject} ... characterized/characterised by {object}"
      - "hallmark/hallmarks/sign/feature of {subject} is/are {object}"
      - "{subject} ... presents/present/manifests/manifest with/as {object}"
      - "{object} is/are a/an/the ... sign/signs/hallmark/feature of {subject}"
      - "{object} suggests/suggest {subject}"
      - "{subject} should be suspected in/if/when ... with/have/has {object}"
      - "^suspect/think_about/consider a_diagnosis_of? {subject} in/if/when ... ... who_have/who_has/presenting_with {object}"
    section_cues: ["findings/features/lesions ... include {object}"]
    questions: [signs, features, findings, look like, present with]

  classification:
    description: A type or form of the disease
    subject: [disease]
    object: [disease]
    form: kind
    subheadings: true
    sentence: "{object} is a form of {subject}"
    headings: [types/forms/subtypes of, classification]
    cues:
      - "{subject} ... classified/divided/categorized/categorised/subdivided as/into {object}"
      - "types/forms/subtypes of {subject} include/are {object}"
      - "{object} is/are a/an/the ... form/type/subtype of {subject}"
    questions: [types/kinds/forms of, classif*]

  severity_grading:
    description: A grade or stage of the disease
    subject: [disease]
    object: [term]
    form: grade
    sentence: "{object} is a grade of {subject}"
    headings: [severity, staging, stages, grading, classification, category]
    cues:
      - "{object} is/are defined as"
      - "{subject} ... graded/staged/classified as/into {object}"
    questions: [severity, stages, grades, graded, staged, how severe/bad]

  examination:
    description: A test or examination used to assess the disease
    subject: [disease]
    object: [examination]
    sentence: "{object} is used to assess {subject}"
    headings: [test/tests/testing, examination/examinations, investigations, evaluation, workup, imaging]
    subheadings: true
    cues:
      - "^offer/perform/obtain/arrange/order/measure/consider/use/do/carry_out {object}"
      - "{object} should/must/may/can be performed/done/obtained/measured/considered/offered/carried_out"
      - "{object} is/are/be ... useful/helpful/used/recommended/indicated/essential/important to/in/for"
      - "{object} is/are a/an/the ... tool/method/technique/test/modality/gold_standard for/to/in"
      - "be/is/are screened/tested/assessed/evaluated/examined using/with/by {object}"
      - "important/useful/preferred/standard test/tool/investigation is {object}"
      - "{object} can/may help/aid/reveal/detect/show"
      - "examination/evaluation/assessment/tests/investigations/workup ... include/includes {object}"
    questions: [what/which test*, examination*, investigat*, work-up/workup]

  diagnosis:
    description: A test or criterion by which the disease is diagnosed
    subject: [disease]
    object: [examination]
    sentence: "{subject} is diagnosed by {object}"
    headings: [diagnostic tests/criteria/testing, to diagnose, diagnosing]
    cues:
      - "{subject} is/are/be ... diagnosed/confirmed/detected by/with/using/through/on {object}"
      - "diagnosis of {subject} ... based_on/made_by/made_with/confirmed_by/confirmed_with/requires/relies_on {object}"
      - "diagnosis is ... based_on/made_by/confirmed_by {object}"
      - "{object} is/are/be/remains ... to diagnose/confirm/detect {subject}"
      - "{object} is/are/be/remains ... for/in the? diagnosis_of/diagnosing/detecting {subject}"
      - "to diagnose/confirm {subject} offer/use/perform/measure/obtain {object}"
      - "offer/use/perform {object} to confirm/make ... diagnosis"
      - "{object} is/are/remains the gold standard for/in {subject}"
      - "diagnostic criteria/test/tests is/are/include {object}"
      - "{subject} should be confirmed by/with {object}"
    questions: [diagnosed, diagnose, diagnosis of, diagnostic criteria, confirm*]

  differential_diagnosis:
    description: Another condition that can be mistaken for the disease
    subject: [disease]
    object: [disease]
    form: phrase
    sentence: "{subject} must be told apart from {object}"
    headings: [differential, exclusionary, mimic*, confused with, mistaken for, conditions ... excluded/resembl*, excluding conditions]
    cues:
      - "differential diagnosis/diagnoses of/for {subject} include/includes {object}"
      - "differential diagnosis/diagnoses ... include/includes {object}"
      - "{subject} ... distinguished/differentiated from {object}"
      - "distinguish/differentiate/distinguishing/differentiating {subject} from {object}"
      - "{subject} ... mistaken_for/confused_with/misdiagnosed_as/mimic/mimics/resemble/resembles {object}"
      - "{object} can/may mimic/resemble/masquerade_as {subject}"
    subheadings: true
    questions: [differential*, mistaken for, confused with, mimic*, what else could]

  drug_treatment:
    description: A medicine that is recommended or used for the disease
    subject: [disease]
    object: [drug]
    inverse: [indicated_for]
    sentence: "{subject} is treated with {object}"
    headings: &treatment_headings
      - treatment/treatments/therapy/therapies/regimen/regimens
      - drug/drugs/medication/medications/medicine/medicines/agent/agents
      - active ingredient*
    cues: &treatment_cues
      - "^offer/consider/give/prescribe/start/initiate/add/use/try/administer/encourage {object}"
      - "recommend/recommends/suggest/suggests {object}"
      - "{subject} is/are/be ... treated/managed/controlled with/by {object}"
      - "treat {subject} with {object}"
      - "treatment/treatments/therapy/therapies/options/management for/of {subject} ... is/are/include/includes/consists_of {object}"
      - "treatment/treatments/treatment_options/first-line_therapy ... include/includes {object}"
      - "{object} is/are/be/been ... used/indicated/recommended/approved/effective/licensed/prescribed ... to_treat/for/treatment_of/management_of/treating/in_patients_with {subject}"
      - "{object} is/are/remains/remain ... first-line/second-line/mainstay/treatment_of_choice/drug_of_choice/standard_of_care"
      - "{object} is/are ... treatment/treatments/therapy/option/options for {subject}"
      - "{object} is/are/be ... recommended"
      - "{object} should/may/can be offered/given/started/prescribed/considered/used"
    questions:
      - what/which ... treats/treat
      - treatment/treatments/therapy/therapies for/of
      - drug*/medic* for/to/used
      - treated
      - first-line

  non_drug_treatment:
    description: A procedure, therapy or change of habits that is recommended or used for the disease
    subject: [disease]
    object: [treatment]
    inverse: [indicated_for]
    sentence: "{subject} is treated with {object}"
    headings: [treatment/treatments/therapy/therapies, lifestyle, interventions, nonpharmacolog*]
    cues: *treatment_cues
    questions:
      - what/which ... treats/treat
      - treatment/treatments/therapy/therapies for/of
      - treated
      - non-drug/nonpharmacolog*/non-pharmacolog*/lifestyle
      - without drugs/medic*

  prevention:
    description: What prevents the disease or its worsening
    subject: [disease]
    object: [treatment, drug]
    sentence: "{object} helps to prevent {subject}"
    headings: [prevention, preventing, to prevent, prophylaxis]
    cues:
      - "{subject} ... be/is prevented by/with/through {object}"
      - "{object} prevents/can_prevent/may_prevent/help_prevent/helps_prevent/protects_against/protect_against {subject}"
      - "{object} is/are/be ... to prevent {subject}"
      - "to prevent {subject} offer/give/use/consider/prescribe {object}"
      - "^offer/give/use/consider/prescribe {object} to_prevent/for_prevention_of/for_the_prevention_of {subject}"
      - "{object} is/are/be ... for/in the? prevention/prophylaxis of {subject}"
      - "{object} reduces/reduce/lowers/lower/decreases the? risk/incidence of/for {subject}"
      - "prevention of {subject} ... include/includes/is {object}"
      - "{object} is/are associated with a? reduced/lower/decreased risk of {subject}"
      - "{object} can/may/to reduce/lower/decrease the? risk/incidence of/for {subject}"
    section_cues: ["{object} is/are ... recommended/advocated/advised", "should be offered/given {object}"]
    questions: [prevent*, prophyla*, avoid getting, reduce/lower ... risk]

  prognosis:
    description: What the disease can lead to
    subject: [disease]
    object: [disease, symptom, sign]
    form: phrase
    sentence: "{subject} can lead to {object}"
    headings: [complications, sequelae]
    cues:
      - "{subject} ... can/may/will/could eventually/ultimately/also? lead_to/result_in/progress_to {object}"
      - "{subject} can/may also/eventually? cause {object}"
      - "{subject} is/are associated with an? increased/higher risk of {object}"
      - "{subject} leads_to/results_in/progresses_to {object}"
      - "{subject} is/are/remains ... leading/major cause of {object}"
      - "complications of {subject} include/are {object}"
      - "{object} is/are a/an/the ... complication/complications of {subject}"
    questions: [prognosis, outlook, complication*, lead to, untreated]

  referral_indication:
    description: When a patient with the disease should be referred
    subject: [disease]
    object: [term]
    form: clause
    sentence: "In {subject}, a reason to refer is: {object}"
    headings: [referral criteria, indications/criteria/reasons for referral, when to refer, ^refer, consider referr*, referral ... recommended]
    cues:
      - "^refer/consider_referring/consider_referral ... ... ... if/when {object}"
      - "^refer/consider_referring people/patients/adults/children/anyone/a_person with/who_have {object} to/for"
      - "people/patients/adults/children with/who_have {object} should be referred"
      - "referral ... ... is/be recommended/indicated/considered if/when {object}"
    questions: [refer/referral/referred, see a specialist]

  indicated_for:
    description: A disease for which the treatment is used
    subject: [drug, treatment]
    object: [disease]
    inverse: [drug_treatment, non_drug_treatment]
    sentence: "{subject} is indicated for {object}"
    headings: [^indications/indication, indicated for/in]
    cues:
      - "{subject} is/are ... indicated ... ... treatment_of/to_treat {object}"
    questions: [indicat*, used for, prescribed for]

  contraindicated_in:
    description: A condition or group in which the treatment must not be used
    subject: [drug, treatment]
    object: [disease, population, sign, examination]
    form: phrase
    warning: true
    sentence: "{subject} is contraindicated in {object}"
    headings: [contraindicat*/contra-indicat*]
    cues:
      - "{subject} is/are ... contraindicated/contra-indicated in/during/with/for {object}"
      - "{subject} is/are ... contraindicated/contra-indicated when/if the? {object} is/are"
      - "contraindications to/for/of {subject} include/are {object}"
      - "contraindications include {object}"
      - "{object} is/are a/an? ... contraindication/contraindications to/for {subject}"
      - "{subject} must/should not/never be used/given/taken/prescribed/administered in/during/to/by {object}"
      - "do not take {subject} if you have/are {object}"
      - "^contraindicated/contra-indicated in {object}"
    questions: [contraindicat*/contra-indicat*, should/must not, unsafe, safe in/for/during/with, avoid*]

  not_recommended_for:
    description: A disease or group for which the treatment is advised against
    subject: [drug, treatment]
    object: [disease, population]
    warning: true
    sentence: "{subject} is not recommended for {object}"
    cues:
      - "do not routinely? offer/use/give/prescribe/recommend/start {subject}"
      - "recommend/recommends against {subject}"
      - "{subject} is/are not ... recommended/advised/indicated"
      - "{subject} is/are generally/currently not recommended"
      - "{subject} cannot be recommended"
      - "{subject} should generally? be avoided"
      - "{subject} should not be routinely? used/offered"
      - "^avoid {subject} in/during {object}"
    questions: [not recommended, should/must not, avoid*, advised against]

  caution_in:
    description: A condition or group in which the drug needs care, or another dose
    subject: [drug]
    object: [disease, population, sign, examination]
    warning: true
    sentence: "{subject} needs care in {object}"

  interacts_with:
    description: A medicine or food that the drug interacts with
    subject: [drug]
    object: [drug, substance]
    inverse: [interacts_with]
    warning: true
    sentence: "{subject} interacts with {object}"
    headings: [interaction*, interact with]
    cues:
      - "{subject} ... interact/interacts with {object}"
      - "concomitant/concurrent/simultaneous use/administration of {subject} with/and {object} may/can/increases/is_contraindicated/should"
      - "coadministration/co-administration of {subject} with/and {object} may/can/increases/is_contraindicated/should"
      - "do not combine/co-administer/coadminister {subject} with/and {object}"
      - "{subject} should/must not be combined/used/given/taken/co-administered together? with {object}"
      - "{subject} increases/reduces/decreases/increase/reduce/decrease ... levels/concentrations/effect/effects/effectiveness/clearance/metabolism/absorption of {object}"
    subheadings: true
    section_cues:
      - "{object} may/can ... increase/decrease/reduce/potentiate/enhance/attenuate/alter/inhibit/impair/raise/lower"
      - "{object} increases/decreases/reduces/potentiates/attenuates/inhibits"
      - "use/administration/coadministration/co-administration with {object}"
    questions: [interact*, together with, take ... with, combined with]

  adverse_effect:
    description: A harm that the treatment can cause
    subject: [drug, treatment]
    object: [symptom, sign, disease]
    form: phrase
    warning: true
    sentence: "{subject} can cause {object}"
    headings: [adverse effect*/reaction*/event*, complications/risks of, side effect*, side-effect*, toxicity/toxicities, undesirable effects]
    cues:
      - "side_effects/side-effects/adverse_effects/adverse_reactions/adverse_events/complications/risks of/with/from/to/associated_with {subject} ... include/are/including/such_as {object}"
      - "side_effects/side-effects/adverse_effects/adverse_reactions/adverse_events ... ... include/are/including/such_as {object}"
      - "{subject} is/are/been ... associated with ... side_effects/adverse_effects/adverse_reactions including/such_as {object}"
      - "cases of {object} ... reported/observed with/following/after {subject}"
      - "{object} can/may occur with/after/following {subject}"
      - "{subject} carries/carry ... risk/risks of/such_as/including {object}"
      - "{subject} can/may ... cause/induce/lead_to/result_in {object}"
      - "{subject} causes {object}"
      - "{subject} is/are/been associated with an? increased risk of {object}"
      - "{subject} increases/increase the risk of {object}"
      - "{object} has/have been reported/observed with/in_patients_treated_with/in_patients_taking/in_patients_receiving {subject}"
      - "{object} is/are a/an/the ... side_effect/side_effects/adverse_effect/complication of {subject}"
    section_cues:
      - "effects/reactions/events/risks/toxicities ... include/including {object}"
      - "{object} has/have ... been reported/observed/described/noted"
      - "{object} may/can ... occur/develop"
      - "concern/effect/reaction is {object}"
      - "{object} is/are common/frequent/possible"
      - "{object} is/are potential risks"
      - "effects/reactions {object} have been documented/reported/observed"
    questions: [side effect*, side-effect*, adverse, toxicit*, harms, can ... cause]

  dose:
    description: How much of the drug is given, and how often
    subject: [drug]
    object: [term]
    form: figure
    sentence: "{subject}, {object}"
    headings: [dose/doses/dosage/dosing]
    cues:
      - "dose/dosage of/for {subject} is {object}"
      - "dose/dosage is {object}"
    questions: [dose/doses/dosage/dosing, how much, how many mg/tablets]

  monitoring:
    description: What is checked before or during the treatment
    subject: [drug]
    object: [examination, substance]
    warning: true
    sentence: "With {subject}, monitor {object}"
    headings: [monitoring]
    cues:
      - "^monitor/check/measure/assess/obtain {object} ... in_patients/in_people/in_adults/before/after/during/when/while ... taking/receiving/on/starting/initiating/treated_with/treatment_with {subject}"
      - "^monitor {object}"
      - "{object} should be ... monitored/checked"
      - "{subject} requires/require ... monitoring of {object}"
    questions: [monitor*, what ... checked, blood tests]

  is_a:
    description: The class to which the drug belongs
    subject: [drug]
    object: [drug]
    sentence: "{subject} belongs to the class {object}"
    headings: [class/classes, drug classification]
    cues:
      - "{subject} is/are a/an {object}"
      - "{subject} belongs to {object}"
    questions: [what class/kind/type of drug/medic*, which class, drug class]
