"""The command line's words for each remedy, by the code of its warning or refusal."""

from typing import Any

import click

from foveadent.errors import Message

REMEDIES = {
    "age-or-sex-unknown": "Give --age and --sex.",
    "bite-not-closed": "Add --autorotation close.",
    "facing-unknown": "Give --facing left or --facing right.",
    "ambiguous-image": "Name their image with --image.",
    "bad-stage": "Choose another CNN or --stage.",
    "bad-workspace": "Give --workspace a folder that you may write to.",
    "exif-unsettled": "Give --placed-on displayed, or --placed-on stored.",
    "date-kept": "To change that, use `gallery edit --record N --date`.",
    "growth-or-magnification": "Give the ages with --patients, or calibrate both on their rulers.",
    "id-taken": "If they are one person, use --merge-into.",
    "ambiguous-numbering": "Give --numbering FDI or --numbering Universal.",
    "files-unassigned": "Give each to its person with `gallery edit --exhibit N --move-to ID`.",
    "reason-needed": "Check both ids. If they are right, give --reason.",
    "too-few-examiners": "Name them with --add.",
    "unknown-examiner": "See `gallery examiners`.",
    "damaged-queue": "Run `foveadent pacs check --repair`, which rebuilds it from the folders.",
    "images-not-recognised": "For another kind of image, add --from-scratch.",
    "impossible-ruler-step": "Give --ruler-step the length from one marked tick to the next.",
    "impossible-scale": "Give the true scale with --spacing.",
    "landmarks-not-labelled": "Label more images, or name these landmarks with --leave-out.",
    "landmarks-not-modelled": "Name them with --leave-out, or train a model that does.",
    "mixed-conventions": "Trace them all with one --convention.",
    "no-archive": "Give --send-to AE@HOST:PORT.",
    "no-callers": "Give --allow AE@ADDRESS.",
    "no-device": "Try --device cpu.",
    "no-gallery-file": "Make one with `gallery enroll`.",
    "no-image": "Name the image with --image.",
    "no-imagenet": "Add --no-imagenet.",
    "no-imagenet-file": "Give --imagenet a safetensors file, or `none` for random weights.",
    "intraoral-not-calibrated": "Compare the first candidates by eye, or calibrate it on real "
    "pairs with `foveadent evaluate intraoral`.",
    "no-intraoral-model": "Drop --model, or teach it with `foveadent train intraoral`.",
    "region-guessed": "If you know it, give --region or --regions.",
    "no-label-map": "Add one, or drop --masks.",
    "no-original": "Name its folder with --originals.",
    "no-post-mortem": "Enrol some with --phase post-mortem.",
    "no-scale": "Give --spacing.",
    "no-spool": "Check --spool.",
    "no-studies": "Give --studies a folder of radiographs.",
    "no-such-conclusion": "See `gallery conclusions` for the number of one that stands.",
    "no-such-person": "See `gallery list`.",
    "no-tls": "Give --tls CERTIFICATE KEY, or --no-tls if the network is encrypted otherwise.",
    "no-token": "Drop --no-token.",
    "no-workspace": "Give --workspace.",
    "not-a-bundle": "Give the --out of `foveadent train`.",
    "not-a-cephalogram": "If it is one, add --skip-view-check, and check every point.",
    "not-a-panoramic": "If it is one, add --skip-view-check, and check every tooth.",
    "not-points": "Trace an image with `foveadent landmark`, or name it with --image.",
    "not-scrubbed": "Then run `foveadent gallery compact`.",
    "nothing-to-search": "Enrol some, or check --phase and --incident.",
    "one-patient-for-many": "For several patients, give --patients TABLE.",
    "other-checkpoint": "Choose another --out, or delete the checkpoint to start again.",
    "out-is-base": "Choose another --out.",
    "person-in-folder": "Add --person-from-folder, or give --people TABLE.",
    "person-unknown": "Say whose it is with --person.",
    "record-differs": "If that is wrong, correct it with `gallery edit --record`.",
    "retrieval-not-offered": "Try the other --method.",
    "revision-kept": "For a new proposal, choose another --out.",
    "ruler-unit-unknown": "Give the length from one to the next with --ruler-step.",
    "several-incidents": "Choose one with --incident.",
    "spacing-ignored": "If it is the true scale, give it with --spacing.",
    "spacing-overridden": "To keep a file's own scale, give --spacing-if-missing instead.",
    "stale-gallery": "Run `foveadent gallery reindex`, or give their --model.",
    "token-not-kept": "Put one of your own in FOVEADENT_TOKEN or --token-file.",
    "stretched": "Use the original, or give a pixel's true height over width with --pixel-aspect.",
    "unknown-condition": "See --help.",
    "wrong-model": "Give the --out of the `foveadent train` for this job.",
}
_IN_A_GALLERY = REMEDIES | {
    "not-a-panoramic": "For a periapical, a bitewing or a mount, add --intraoral. For a panoramic, "
    "add --skip-view-check, and check every tooth."
}


def with_flags(result: Any) -> Any:
    """A message, or a result with messages in it, as the command line words it."""
    if isinstance(result, Message):
        context = click.get_current_context(silent=True)
        return result.worded(
            _IN_A_GALLERY if context and "intraoral" in context.params else REMEDIES
        )
    if isinstance(result, dict):
        return {key: with_flags(value) for key, value in result.items()}
    if isinstance(result, list):  # Most hold an outline's coordinates.
        return [value if isinstance(value, float) else with_flags(value) for value in result]
    return result
