from guidegraph.kg.reading.scans.picture import Placement, read_picture
from support.pictures import Sketch


def test_a_label_after_a_list_does_not_join_that_list():
    sketch = Sketch(900, 400)
    items = ["• Test urate each year", "• Advise on diet", "• Review the tablets"]
    for index, line in enumerate(["Local clinic", *items]):
        sketch.text(40, 30 + 36 * index, line)
    sketch.text(520, 300, "District hospital")
    blocks = read_picture(sketch.image, Placement(1, is_figure=True))
    assert blocks[0].text.endswith("Review the tablets.")
    assert blocks[1].text == "District hospital."
