"""Small real images and a PDF, and a model that says which of them it was shown."""

import random
import struct
import zlib

from forestep import Abilities, File, ScriptedModel
from forestep.core.errors import FilesRefused


def png(seed, side=8):
    """A square of noise, which does not compress."""
    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    packed = [struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


DENT = File(data=png(1), name="dent.png")
SCRATCH = File(data=png(2), name="scratch.png")
INVOICE = File(data=b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF", name="invoice.pdf")


def shown(request):
    """The files of a request, in order."""
    return [file for message in request.messages for file in message.files]


def recognise(request):
    """Answer with what the last file shows, going by its bytes."""
    names = {DENT.data: "dent", SCRATCH.data: "scratch", INVOICE.data: "invoice"}
    return f"Final Answer: {names[shown(request)[-1].data] if shown(request) else 'nothing'}"


def blind(script):
    model = ScriptedModel(script)
    model.abilities = Abilities()
    return model


def refusing_images(script):
    """A model whose server turns out to take no images."""

    def reply(request):
        if any(file.is_image for file in shown(request)):
            return FilesRefused("No projector is loaded.")
        return script(request)

    return ScriptedModel(reply)
