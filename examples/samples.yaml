# The wording of the sample guidelines. It is model-written and no clinician has reviewed it.
# A chart's box is [column, row, text]; an arrow is [from, to, label], by position in the boxes.

- file: acne.pdf
  title: "Acne vulgaris: assessment and treatment"
  year: 2024
  colour: "#9a3b5c"
  body:
    - heading: 1 Assessment
    - text: >-
        Acne vulgaris is a chronic inflammatory disease of the hair follicle and its sebaceous
        gland. It is caused by excess sebum, blocked follicles and Cutibacterium acnes. Acne
        affects about 85% of people aged 12 to 24 years.
    - text: "1.1 Examine the face, chest and back. The signs of acne are:"
      items: [comedones (blackheads and whiteheads), papules and pustules, nodules and cysts]
    - text: >-
        1.2 Grade acne as moderate to severe if there are 35 or more inflammatory lesions, or 3 or
        more nodules. Otherwise grade it as mild to moderate.
    - heading: 2 Treatment
    - text: "2.1 For mild to moderate acne, offer a 12-week course of one of these first-line treatments:"
      items:
        - topical adapalene with benzoyl peroxide
        - topical tretinoin with clindamycin
        - topical benzoyl peroxide with clindamycin
    - text: >-
        2.2 For moderate to severe acne, offer oral doxycycline or lymecycline together with topical
        adapalene and benzoyl peroxide.
    - text: 2.3 Do not use a topical or oral antibiotic on its own to treat acne.
    - table: Table 1. Doses for acne in people aged 12 years and over
      rows:
        - [Medicine, Dose, Common adverse effects]
        - [Adapalene 0.1% with benzoyl peroxide 2.5% gel*, Apply thinly once daily in the evening, "Skin irritation, bleaching of hair and fabric"]
        - [Azelaic acid 15% gel, Apply twice daily, "Stinging, itch"]
        - [Doxycycline*, 100 mg once daily, "Photosensitivity, nausea, oesophagitis"]
        - [Lymecycline*, 408 mg once daily, "Nausea, diarrhoea, headache"]
      note: "* Do not use in pregnancy or when planning a pregnancy."
    - heading: 3 Safety
    - text: >-
        3.1 Isotretinoin is contraindicated in pregnancy because it causes serious birth defects.
        It is started only by a specialist, under a pregnancy prevention programme.
    - text: >-
        3.2 Do not combine isotretinoin with a tetracycline, such as doxycycline, because of the
        risk of raised intracranial pressure.
    - text: 3.3 Check liver function and serum lipids before and during treatment with isotretinoin.
    - heading: 4 Review and referral
    - text: "4.1 Refer people with acne to a dermatologist if they have:"
      items:
        - nodulocystic acne
        - scarring or lasting changes in skin colour
        - persistent psychological distress because of their acne
    - text: 4.2 Refer people with acne fulminans to hospital on the same day.
    - chart: Figure 1. Reviewing a first course of acne treatment
      boxes:
        - [1, 0, Review the first course of treatment at 12 weeks]
        - [1, 1, "Has the acne cleared?"]
        - [0, 2, Stop any antibiotic and consider maintenance treatment]
        - [2, 2, Check adherence and offer a different first-line option]
        - [2, 3, Consider referral after two completed courses have failed]
      arrows: [[0, 1, ""], [1, 2, "Yes"], [1, 3, "No"], [3, 4, ""]]

- file: eczema.pdf
  title: Atopic eczema in children and adults
  year: 2023
  colour: "#a85a1c"
  body:
    - heading: 1 Diagnosis
    - text: >-
        Atopic eczema, also called atopic dermatitis, is a chronic, relapsing, itchy inflammatory
        disease of the skin. Risk factors for atopic eczema include a family history of atopy and
        mutations of the filaggrin gene.
    - text: "1.1 Diagnose atopic eczema from the history and examination. Its symptoms and signs are:"
      items: [itch, dry skin, a rash in the creases of the elbows and knees, disturbed sleep]
    - text: >-
        1.2 Consider patch testing if allergic contact dermatitis is suspected. The differential
        diagnosis of atopic eczema also includes psoriasis, scabies and seborrhoeic dermatitis.
    - heading: 2 Treatment
    - text: >-
        2.1 Offer unperfumed emollients to everyone with atopic eczema, for daily use even when the
        skin is clear. Warn that fabric soiled with emollient catches fire easily.
    - text: >-
        2.2 Treat a flare of atopic eczema with a topical corticosteroid, matching its potency to
        the severity of the flare. Prolonged use of potent topical corticosteroids can cause skin
        thinning.
    - text: >-
        2.3 Consider topical tacrolimus as a second-line treatment for moderate to severe atopic
        eczema in people aged 2 years and over.
    - table: Table 1. Topical corticosteroids for a flare on the trunk or limbs
      rows:
        - [Severity, Medicine, Potency, Dose]
        - [Mild, Hydrocortisone 1%, Mild, Once or twice daily for 7 to 14 days]
        - [Moderate, Clobetasone butyrate 0.05%, Moderate, Once or twice daily for 7 to 14 days]
        - [Severe, Betamethasone valerate 0.1%*, Potent, Once or twice daily for up to 7 days]
      note: "* Do not use on the face, or in children under 12 months without specialist advice."
    - heading: 3 Infection and referral
    - text: >-
        3.1 Suspect eczema herpeticum if there is rapidly worsening, painful eczema with clustered
        blisters, punched-out erosions or fever. Start systemic aciclovir immediately and refer to
        hospital on the same day.
    - text: "3.2 Refer people with atopic eczema to a dermatologist if:"
      items:
        - the diagnosis is uncertain
        - eczema on the face has not responded to treatment
        - the eczema often disturbs sleep, school or work
    - chart: Figure 1. Managing a flare of atopic eczema
      boxes:
        - [1, 0, Treat the flare and review within two weeks]
        - [1, 1, "Has the flare settled?"]
        - [0, 2, Stop the corticosteroid and continue emollients]
        - [2, 2, "Look for infection, triggers and missed applications"]
      arrows: [[0, 1, ""], [1, 2, "Yes"], [1, 3, "No"]]

- file: glaucoma.pdf
  title: "Glaucoma: diagnosis and management"
  year: 2024
  colour: "#1f6f6b"
  columns: 2
  body:
    - heading: 1 Background
    - text: >-
        Primary open-angle glaucoma (POAG) is a chronic, progressive disease of the optic nerve in
        which the drainage angle of the eye stays open. It usually causes no symptoms until
        peripheral vision has been lost. Treatment slows the disease but cannot restore lost sight.
    - text: "Risk factors for primary open-angle glaucoma include:"
      items:
        - raised intraocular pressure (IOP)
        - older age
        - a family history of glaucoma
        - African ancestry
        - a thin central cornea
        - myopia
    - heading: 2 Diagnosis
    - text: "2.1 To diagnose primary open-angle glaucoma, offer all of these tests:"
      items:
        - Goldmann applanation tonometry
        - gonioscopy
        - visual field testing
        - optic nerve examination
        - central corneal thickness measurement
    - text: >-
        2.2 Refer people to an eye specialist if there is optic nerve damage, a visual field defect
        typical of glaucoma, or an IOP ≥24 mmHg on repeated measurement.
    - heading: 3 Treatment
    - text: >-
        3.1 Offer selective laser trabeculoplasty as the first treatment for newly diagnosed primary
        open-angle glaucoma that is not advanced.
    - text: >-
        3.2 Offer a prostaglandin analogue, such as latanoprost, to people with primary open-angle
        glaucoma if laser treatment is declined, unsuitable or not enough.
    - text: >-
        3.3 Consider adding timolol, dorzolamide or brimonidine if the IOP stays above target.
    - text: 3.4 Offer trabeculectomy to people with advanced primary open-angle glaucoma.
    - heading: 4 Safety
    - text: >-
        4.1 Timolol is a beta blocker. Beta blockers are contraindicated in asthma, sinus
        bradycardia and second- or third-degree heart block, even as eye drops.
    - text: >-
        4.2 Tell people that latanoprost can cause permanent darkening of the iris and growth of the
        eyelashes.
    - heading: 5 Acute angle closure
    - text: "5.1 Acute angle-closure glaucoma is an emergency. Its symptoms are:"
      items:
        - sudden, severe eye pain
        - a red eye
        - blurred vision with haloes around lights
        - headache, nausea and vomiting
    - text: >-
        5.2 Send anyone with suspected acute angle-closure glaucoma to an emergency eye service
        immediately.
    - heading: 6 Doses and follow-up
      wide: true
    - table: Table 1. Eye drops for adults with open-angle glaucoma
      rows:
        - [Medicine, Class, Dose, Common adverse effects]
        - [Latanoprost 0.005%, Prostaglandin analogue, One drop once daily in the evening, "Red eye, iris darkening"]
        - [Timolol 0.25%*, Beta blocker, One drop twice daily, "Stinging, dry eye"]
        - [Dorzolamide 2%, Carbonic anhydrase inhibitor, One drop three times daily when used alone, "Stinging, bitter taste"]
        - [Brimonidine 0.2%, Alpha-2 agonist, One drop twice daily, "Dry mouth, allergic conjunctivitis"]
      note: "* Ask about asthma and heart block before prescribing."
    - chart: Figure 1. Follow-up after starting eye drops
      boxes:
        - [1, 0, Measure the eye pressure 4 to 8 weeks after starting drops]
        - [1, 1, "Is the pressure at target?"]
        - [0, 2, Continue and repeat the visual field test within 12 months]
        - [2, 2, Watch the person put in a drop before changing treatment]
      arrows: [[0, 1, ""], [1, 2, "Yes"], [1, 3, "No"]]

- file: type_2_diabetes.pdf
  title: Type 2 diabetes in adults
  year: 2025
  colour: "#24559c"
  body:
    - heading: 1 Diagnosis
    - text: >-
        Type 2 diabetes is a chronic disease in which insulin resistance and a relative lack of
        insulin raise blood glucose. Symptoms of type 2 diabetes include thirst, frequent urination,
        tiredness and blurred vision. Risk factors for type 2 diabetes include obesity, physical
        inactivity and a family history of diabetes.
    - text: >-
        1.1 Diagnose type 2 diabetes if HbA1c is ≥48 mmol/mol (6.5%) or fasting plasma glucose is
        ≥7.0 mmol/L. Repeat the test to confirm the result if the person has no symptoms.
    - heading: 2 Treatment
    - text: >-
        2.1 Offer everyone with type 2 diabetes structured education and advice on diet, physical
        activity and weight loss.
    - text: 2.2 Offer metformin as the first-line drug treatment for type 2 diabetes.
    - text: "2.3 The drug treatments for type 2 diabetes are:"
      items:
        - metformin
        - an SGLT2 inhibitor, such as empagliflozin
        - a sulfonylurea, such as gliclazide
        - a DPP-4 inhibitor, such as linagliptin
        - pioglitazone
        - insulin
    - text: >-
        2.4 Offer an SGLT2 inhibitor in addition to metformin to people with type 2 diabetes who
        have heart failure or atherosclerotic cardiovascular disease.
    - table: Table 1. Doses of oral medicines for adults with type 2 diabetes
      rows:
        - [Medicine, Starting dose, Maximum dose, Main adverse effects]
        - [Metformin*, 500 mg once daily with food, 2 g daily in divided doses, "Diarrhoea, nausea"]
        - [Empagliflozin, 10 mg once daily, 25 mg once daily, Genital infection]
        - [Gliclazide, 40 mg once daily, 320 mg daily in divided doses, "Hypoglycaemia, weight gain"]
        - [Linagliptin, 5 mg once daily, 5 mg once daily, Pancreatitis (rare)]
        - [Pioglitazone, 15 mg once daily, 45 mg once daily, "Fluid retention, fractures"]
      note: "* Standard-release tablets. Check renal function first, and increase the dose gradually."
    - heading: 3 Safety
    - text: 3.1 Pioglitazone is contraindicated in heart failure and in bladder cancer.
    - text: >-
        3.2 SGLT2 inhibitors can cause diabetic ketoacidosis, even when blood glucose is near
        normal. Pause them during acute illness and before major surgery.
    - text: >-
        3.3 Long-term metformin can cause vitamin B12 deficiency. Measure vitamin B12 if anaemia or
        neuropathy develops.
    - heading: 4 Monitoring
    - text: >-
        4.1 Measure HbA1c every 3 to 6 months until it is stable, then every 6 months. Aim for an
        HbA1c of 48 mmol/mol (6.5%), or 53 mmol/mol (7.0%) if the person takes a medicine that can
        cause hypoglycaemia.
    - text: "4.2 Check people with type 2 diabetes regularly for these complications:"
      items: [diabetic retinopathy, chronic kidney disease, peripheral neuropathy and foot ulcers]
    - chart: Figure 1. Stepping up glucose-lowering treatment
      boxes:
        - [1, 0, Measure HbA1c three months after each change of treatment]
        - [1, 1, "Is HbA1c 58 mmol/mol or higher?"]
        - [0, 2, Reinforce lifestyle advice and add another medicine]
        - [2, 2, Continue treatment and review the agreed target]
      arrows: [[0, 1, ""], [1, 2, "Yes"], [1, 3, "No"]]

- file: chronic_kidney_disease.pdf
  title: Chronic kidney disease in adults
  year: 2025
  colour: "#55449a"
  body:
    - heading: 1 Diagnosis
    - text: >-
        Chronic kidney disease (CKD) is an abnormality of kidney structure or function that lasts
        for more than 3 months. The most common causes of chronic kidney disease are diabetes and
        hypertension.
    - text: "1.1 Test for chronic kidney disease with both:"
      items:
        - the estimated glomerular filtration rate (eGFR)
        - the urine albumin-to-creatinine ratio (ACR)
    - text: >-
        1.2 Diagnose chronic kidney disease if the eGFR is below 60 mL/min/1.73 m², or the ACR is
        3 mg/mmol or more, for more than 3 months.
    - heading: 2 Treatment
    - text: >-
        2.1 Offer an ACE inhibitor, such as ramipril, to people with chronic kidney disease who have
        hypertension and an ACR above 30 mg/mmol. Measure serum potassium and eGFR before starting
        it, and again 1 to 2 weeks later.
    - text: >-
        2.2 Offer atorvastatin to people with chronic kidney disease to prevent cardiovascular
        disease.
    - heading: 3 Prescribing safely
    - text: 3.1 Metformin is contraindicated when the eGFR is below 30 mL/min/1.73 m².
    - text: >-
        3.2 Avoid sulfonylureas in advanced chronic kidney disease, because they can cause prolonged
        hypoglycaemia.
    - table: Table 1. Metformin dose by kidney function
      rows:
        - [CKD category, eGFR (mL/min/1.73 m²), Maximum daily dose of metformin]
        - [G3a, 45 to 59, "2,000 mg"]
        - [G3b, 30 to 44, "1,000 mg*"]
        - [G4 and G5, Below 30, Do not use]
      note: "* Review the risk of lactic acidosis, and check the eGFR every 3 to 6 months."
    - heading: 4 Referral
    - text: "4.1 Refer people with chronic kidney disease to a nephrologist if they have:"
      items:
        - an eGFR below 30 mL/min/1.73 m²
        - a sustained fall in eGFR of 25% or more within 12 months
        - hypertension that is uncontrolled despite four medicines
        - suspected inherited kidney disease
    - chart: Figure 1. Following up a first low eGFR result
      boxes:
        - [1, 0, Repeat the test within 14 days to exclude acute kidney injury]
        - [1, 1, "Is kidney function stable?"]
        - [0, 2, Test again after 90 days with an early morning urine sample]
        - [2, 2, Assess urgently for acute kidney injury]
      arrows: [[0, 1, ""], [1, 2, "Yes"], [1, 3, "No"]]
