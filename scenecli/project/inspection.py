"""audit, explain, similar, search, view and verify."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scenecli.images.given import Photo, Photos, singles
from scenecli.jobs.arguments import PathLike, Paths, RunName, check_top, one_photo, single_photo
from scenecli.jobs.workspace import Workspace
from scenecli.outputs import output_path
from scenecli.results.inspection import USUAL_MATCHES, USUAL_NEIGHBOURS, Audit, Explanation, Match, Picture, Verified
from scenecli.typechecks import checked_methods


@checked_methods
class Inspection(Workspace):
    def audit(
        self,
        *,
        dataset: str | None = None,
        run: RunName | None = None,
        method: str | None = None,
        split: str | None = None,
    ) -> Audit:
        """Copies, leaks, doubtful labels, outliers and imbalance, in a dataset or in one split of it."""
        from scenecli.jobs.inspection.audit import audit

        return audit(self, split, run, method, dataset)

    def explain(
        self,
        image: Photo,
        *,
        run: RunName | None = None,
        dataset: str | None = None,
        label: str | None = None,
        top: int = USUAL_NEIGHBOURS,
        out: PathLike | None = None,
    ) -> Explanation:
        """The regions that speak for a photo's label, or for the class `label`, and the `top` nearest training
        photos. `out` is a .png file for a picture of both."""
        from scenecli.jobs.inspection.explain import explain

        check_top(top)
        photo, picture = one_photo(image), None if out is None else output_path(out, ".png")
        found = self.find_run(run, dataset)
        model = self.load_model(found)
        with self.job("explain", f"run {found.id}") as job:
            explanation = explain(job, found, model, photo, label, top)
        if picture is None:
            return explanation
        from scenecli.documents.explanation_picture import write_picture

        write_picture(explanation, photo, picture)
        return replace(explanation, picture=str(picture))

    def similar(
        self,
        image: Photo,
        among: Paths | None = None,
        *,
        top: int = USUAL_MATCHES,
        dataset: str | None = None,
        run: RunName | None = None,
        method: str | None = None,
    ) -> list[Match]:
        """The photos most like this one: in a dataset, or `among` files and folders, which needs no project."""
        from scenecli.jobs.inspection.similar import similar

        check_top(top)
        return similar(self, one_photo(image), among, top, dataset, run, method)

    def search(
        self,
        text: str,
        among: Paths | None = None,
        *,
        top: int = USUAL_MATCHES,
        dataset: str | None = None,
        method: str | None = None,
    ) -> list[Match]:
        """The photos that fit a text best: in a dataset, or `among` files and folders, which needs no project."""
        from scenecli.jobs.inspection.similar import search

        check_top(top)
        return search(self, text, among, top, dataset, method)

    def view(
        self,
        kind: str,
        image: Photos | None = None,
        *,
        run: RunName | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        seed: int = 0,
        out: PathLike | None = None,
    ) -> Picture:
        """One of `KINDS`, of one photo or several or, for "confusion", of a run. With no photo, "filters" draws the
        kernels. `out` is a PNG file to write it to.

        "words" and "histogram" use the vocabulary of `run`, or else of the latest run that has one.
        """
        from scenecli.jobs.inspection.view import view

        images = [] if image is None else list(singles(image))
        return view(self, kind, images, run, settings, dataset, seed, out)

    def verify(self, image: Photo, *, only: Sequence[str] = ()) -> Verified:
        """How far each fast path is from its literal definition on this photo. It needs no store."""
        from scenecli.jobs.inspection.verify import verify

        return verify(single_photo(image), only, self.runtime, self.progress)
