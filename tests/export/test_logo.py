import io

import docx
import pytest
from PIL import Image
from pypdf import PdfReader

from workbench.core.errors import WorkbenchError
from workbench.project import logo as logos
from workbench.project.report_settings import ReportSettings
from workbench.project.study_file import read_recipe, write_recipe
from workbench.study import Study


def test_logo_is_embedded_in_the_project_and_the_study_file(
    special_names_study, logo_path, tmp_path
):
    (tmp_path / "study.toml").write_text('[report]\nlogo = "logo.png"\nsections = []')
    recipe = read_recipe(tmp_path / "study.toml")
    logo_path.unlink()
    write_recipe(recipe, tmp_path / "again.toml")
    assert read_recipe(tmp_path / "again.toml").report == recipe.report
    special_names_study.edit(report=recipe.report)
    special_names_study.save(tmp_path / "a.cwb")
    for name in ("a.pdf", "a.docx"):
        Study.open(tmp_path / "a.cwb").write_report(tmp_path / name)
    [printed] = PdfReader(tmp_path / "a.pdf").pages[0].images
    assert (printed.image.size, printed.image.getpixel((9, 9))) == ((650, 100), (200, 0, 0))
    [shape] = docx.Document(tmp_path / "a.docx").inline_shapes
    assert shape.width / shape.height == pytest.approx(6.5, 0.01)


def test_a_project_never_reads_a_file_that_it_names(special_names_study, logo_path, tmp_path):
    special_names_study.edit(report={"logo": str(logo_path)})
    with pytest.raises(WorkbenchError, match="Choose the logo again"):
        special_names_study.write_report(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("mode", "colour", "image_format", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), "png", (255, 255, 255)),
        ("CMYK", (0, 255, 255, 0), "jpeg", (255, 0, 0)),
        ("I;16", 32768, "png", (128, 128, 128)),
    ],
)
def test_logo_colour_is_preserved_in_every_image_mode(
    tmp_path, mode, colour, image_format, expected
):
    Image.new(mode, (40, 20), colour).save(tmp_path / "logo", image_format)
    embedded_image = Image.open(io.BytesIO(logos.decode_logo(logos.encode_logo(tmp_path / "logo"))))
    assert embedded_image.getpixel((5, 5)) == pytest.approx(expected, abs=2)


def test_invalid_image_error_names_the_file(logo_path, tmp_path):
    (tmp_path / "cut.png").write_bytes(logo_path.read_bytes()[:300])
    (tmp_path / "vector.png").write_text("<svg/>")
    (tmp_path / "heavy.png").write_bytes(logo_path.read_bytes() + bytes(logos.MAX_BYTES))
    Image.new("1", (7000, 7000)).save(tmp_path / "vast.png")
    causes = {"cut": "damaged", "vector": "PNG, JPEG", "heavy": "limit", "vast": "limit"}
    for name, cause in (causes | {"absent": "Check the name"}).items():
        with pytest.raises(WorkbenchError, match=f"{name}.png.*{cause}"):
            ReportSettings().with_logo(tmp_path / f"{name}.png")
