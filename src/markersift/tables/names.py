"""What a column's name says about it, whatever its letter case and punctuation."""

import re

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_PERSON = "patient|subject|subj|usubj|participant|person|individual|donor|mouse|animal"


_RECORD = f"{_PERSON}|pat|pt|sample|specimen|case|record|study|hospital|lab"


_NUMBER = "id|ids|identifier|no|nr|num|number|code|name"


SURE_ID_NAME = re.compile(rf"id|identifier|(.* )?({_RECORD}) ?({_NUMBER})|{_PERSON}")


ID_NAME = re.compile(
    rf"{SURE_ID_NAME.pattern}|(.* )?(id|identifier)|(.* )?(mrn|barcode|accession)( .*)?|id \D.*"
    rf"|pid|eid|rid|ptid|uhid|seqn|({_PERSON}|sample|specimen)s?"
)


def name_words(name: str) -> str:
    """``patientID`` and ``Patient_id`` both become ``patient id``."""
    return " ".join(_WORD.findall(_CAMEL.sub(" ", name))).casefold()


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.fullmatch(name_words(name)))


def is_sample_name(name: str) -> bool:
    return bool(
        re.fullmatch(rf"id|gsm|(geo )?accession|(sample|array) ?({_NUMBER})?", name_words(name))
    )
