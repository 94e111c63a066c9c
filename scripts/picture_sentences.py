"""Makes the manual's picture of sentences. It needs the extra `encoders`, and is run as pictures.py is."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pictures import Studio, application

# Made up for this picture. The encoder goes by the instrument, and the class is what is wanted of it.
INSTRUMENTS = (
    *("centrifuge", "microscope", "freezer", "autoclave", "balance"),
    *("incubator", "plate reader", "fume hood", "pH meter", "sequencer"),
)
REQUESTS = {
    "booking": (
        *("Is the {} free on Friday?", "Please reserve the {} for two hours", "I need the {} tomorrow"),
        *("Can I move my slot on the {}?", "Who has the {} this afternoon?"),
    ),
    "fault": (
        *("The {} makes a grinding noise", "The {} won't switch on", "There is an error code on the {}"),
        *("The {} smells of burning", "Our {} stopped halfway through"),
    ),
    "purchase": (
        *("What would a second {} cost?", "We should order a new {}", "Please get a quote for the {}"),
        *("Has the invoice for the {} come?", "Is there money for a better {}?"),
    ),
    "training": (
        *("Could someone show me the {}?", "Where is the manual for the {}?", "I have never used the {}"),
        *("Is there a course on the {}?", "How do I set up the {}?"),
    ),
}


def picture_sentences(folder: Path, table: Path) -> None:
    lines = [
        f"{form.format(name)},{kind}" for name in INSTRUMENTS for kind in REQUESTS for form in REQUESTS[kind]
    ]
    table.write_text("\n".join(["message,category", *lines]))
    studio = Studio(folder)
    studio.window.opener.open(str(table))
    studio.settle()
    studio.fit()
    gallery = studio.workspace.gallery
    gallery.sentence.setText("The shaker is leaking oil")
    gallery.find_like(gallery.sentence.text())
    studio.take("sentences", "Gallery")
    studio.window.close_without_asking()


if __name__ == "__main__":
    with application() as folder, TemporaryDirectory() as scratch:
        picture_sentences(folder, Path(scratch, "requests.csv"))
