"""The columns that a scan makes of each row's picture."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from irm_core.auditing import albums
from irm_core.auditing.grouping import Grouping
from irm_core.auditing.options import Options
from irm_core.auditing.reading import Predictions
from irm_core.auditing.result import Origin
from irm_core.auditing.scanning import measures, questions
from irm_core.auditing.scanning.candidates import Candidate
from irm_core.auditing.scanning.measures import HUES, Measures
from irm_core.auditing.scanning.questions import Features
from irm_core.common import InputError, checks, plurals
from irm_core.common.lazy import Codes, Floats
from irm_core.datasets.images.photographs import report_unreadable, some_of
from irm_core.models.backbones import DESCRIBER, weights_notes
from irm_core.progress import Observer
from irm_core.tables import MISSING, Categories, Table, header_key

_THUMBNAIL = 128


class _Opened(NamedTuple):
    album: albums.Album
    places: Codes
    """Each row's in the album, or MISSING if its picture is missing or unreadable."""
    measures: Floats
    warnings: list[str]


class PictureColumns:
    def __init__(self, predictions: Predictions, options: Options, observer: Observer) -> None:
        self._predictions, self._options, self.observer = predictions, options, observer
        self._opened, self._features = cache(self._open), cache(self._compute_features)
        self._taken = set(map(header_key, predictions.table.names))
        self._scanned = self._opened(predictions.table)
        self.warnings = list(self._scanned.warnings)
        self.has_picture = self._scanned.places != MISSING

    def candidates(self) -> Iterator[Candidate]:
        def numbers(name: str, table: Table) -> Floats:
            return self._opened(table).measures[:, Measures._fields.index(name)]

        def hues(table: Table) -> Codes:
            return (own := numbers("hue", table))[~np.isnan(own)].astype(np.int64)

        for name in Measures._fields:
            of = partial(numbers, name)
            if name == "hue":
                yield self._coded(name, HUES, hues, model_labelled=False)
            else:
                yield Candidate.measured(self._free(name), Origin.PICTURE, of, self._table)
        if not (self._options.ask or self._options.describe):
            return
        try:
            DESCRIBER.check_library()
            DESCRIBER.hash()
        except InputError as error:
            self.warnings.append(f"No question was asked of the pictures. {error}")
            return
        self.warnings += weights_notes(DESCRIBER.name)
        yield from self._asked()

    def thumbnail(self, row: int) -> bytes:
        """A scanned row's picture, as a JPEG."""
        image = self._scanned.album.pictures.original(int(self._scanned.places[row]))
        image.thumbnail((_THUMBNAIL, _THUMBNAIL), Image.Resampling.LANCZOS)
        image.save(file := io.BytesIO(), "JPEG", quality=85)
        return file.getvalue()

    @property
    def _table(self) -> Table:
        return self._predictions.table

    def _asked(self) -> Iterator[Candidate]:
        options = self._options
        ours, theirs = questions.OURS if options.describe else {}, dict(options.ask or {})
        asked = ours | theirs
        captions = ours | {name: questions.as_captions(own) for name, own in theirs.items()}
        texts = [text for own in captions.values() for text in own]
        described = questions.described(texts, options.device, self.observer)

        def best(among: Features, table: Table) -> Codes:
            return questions.nearest(self._features(table), among)

        named = [self._predictions.labels.codes[self.has_picture]]
        for name, descriptions in asked.items():
            answers = partial(best, np.stack([described[text] for text in captions[name]]))
            named.append(answers(self._table))
            yield self._coded(name, descriptions, answers)
        if options.describe:
            scanned = self._features(self._table)
            found = questions.clusters(scanned, named)

            def cluster(table: Table) -> Codes:
                return found if table is self._table else found[best(scanned, table)]

            names = [f"cluster {code + 1}" for code in range(found.max() + 1)]
            yield self._coded("cluster", names, cluster)

    def _coded(
        self,
        name: str,
        values: Sequence[str],
        codes_of: Callable[[Table], Codes],
        model_labelled: bool = True,
    ) -> Candidate:
        """`codes_of` gives those of the rows whose pictures can be read."""
        name = self._free(name)
        note = f"The groups of {checks.shown(name)} are model-labelled, by {DESCRIBER.title}."

        def groups_of(table: Table) -> Grouping:
            used, known = np.unique(codes_of(table), return_inverse=True)
            codes = np.full(len(table), MISSING)
            codes[self._opened(table).places != MISSING] = known
            found = Categories(tuple(values[code] for code in used), codes)
            return Grouping(name, found, notes=(note,) * model_labelled)

        return Candidate(name, Origin.PICTURE, groups_of, model_labelled=model_labelled)

    def _free(self, name: str) -> str:
        while header_key(name) in self._taken:
            name = f"picture {name}"
        self._taken.add(header_key(name))
        return name

    def _compute_features(self, table: Table) -> Features:
        album, places, *_ = self._opened(table)
        readable = places[places != MISSING].tolist()
        return questions.features(album.pictures, readable, self._options.device, self.observer)

    def _open(self, table: Table) -> _Opened:
        album = self._options.images
        if not isinstance(album, albums.Album):
            album = albums.of_folder(Path(str(album)), table, self._table, self.observer)
        texts = albums.file_column(table).texts_or_empty()
        places = [album.places.get(text, MISSING) for text in texts]
        found, faults = measures.of_places(album, sorted({*places} - {MISSING}), self.observer)
        unreadable = {album.pictures.name(place): why for place, why in faults.items()}
        if not found:
            reasons = [f"{name} ({why})" for name, why in unreadable.items()]
            raise InputError(f"No picture in {album.source} can be read: {some_of(reasons)}.")
        absent = dict.fromkeys(text or "(empty)" for text in texts if text not in album.places)
        report_unreadable(unreadable)
        warnings = [
            f"The scan has no values for {plurals.count(len(names), 'picture')} that {fault}: "
            f"{some_of(list(names))}."
            for fault, names in (("cannot be found", absent), ("cannot be read", unreadable))
            if names
        ]
        blank = [np.nan] * len(Measures._fields)
        return _Opened(
            album,
            np.array([place if place in found else MISSING for place in places]),
            np.array([found.get(place, blank) for place in places]),
            warnings,
        )
