"""The Review screen, and moving about the graph."""

from playwright.sync_api import expect


def test_a_review_shows_what_it_understood_and_can_be_corrected(visit):
    user = visit("#review")
    page = user.page
    page.get_by_label("The patient and their medicines").fill(
        "78F, eGFR 28, on metformin, zorblaxin"
    )
    page.get_by_role("button", name="Review", exact=True).click()

    expect(page.locator(".alert-card h3")).to_have_text(["Contraindicated metformin and eGFR 28"])
    expect(page.locator("#alerts .notice")).to_contain_text("zorblaxin")
    expect(page.get_by_label("Age in years")).to_have_value("78")
    assert user.barriers() == []
    page.locator(".alert-card .link").first.click()
    expect(user.viewer).to_contain_text("Chronic kidney disease")
    page.keyboard.press("Escape")

    page.get_by_label("Conditions and results").fill("eGFR 82")
    page.get_by_label("Kidney impairment").uncheck()
    user.button("Review these fields").click()
    expect(page.locator("#alerts")).to_contain_text("No warning was found")
    expect(page.locator("#alerts")).to_contain_text("does not mean that a medicine is safe")
    assert user.errors == []


def test_the_graph_keeps_its_entity_in_the_address_and_expands_in_place(visit):
    user = visit("#graph/type%202%20diabetes")
    page = user.page
    expect(page.locator("#entity-name")).to_have_text("type 2 diabetes")

    user.button("Expand metformin").click()
    expect(page.locator("#facts .expanded")).to_contain_text("contraindicated")
    expect(page.locator("#entity-name")).to_have_text("type 2 diabetes")
    canvas = page.locator("#canvas canvas")
    drawn = canvas.screenshot()
    user.button("Zoom out").click()
    assert canvas.screenshot() != drawn
    user.button("Explore metformin").first.click()
    expect(page.locator("#entity-name")).to_have_text("metformin")
    page.reload()
    expect(page.locator("#entity-name")).to_have_text("metformin")
    page.go_back()
    expect(page.locator("#entity-name")).to_have_text("type 2 diabetes")
    assert user.errors == []
