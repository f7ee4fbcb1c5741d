"""Which of the executables on a container image's PATH are its own tool's, and not a dependency's."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from kbner.kb.cleaning import loose_key
from kbner.kb.sources.packages import is_command, is_library, tool_name

RARE = 10  # an executable in fewer images than this is some tool's own
EVERYWHERE = 0.1  # one in this share of all images is part of the base system, or of a language
SAME_COMPANY = 0.8  # the overlap of the images that hold two executables of one package
# With fewer images than this to compare, a tool's own executables look like those of a dependency that nothing else
# uses, such as TeX Live or Kaldi. Those come by the hundred, so a long list of such guesses is not believed.
WITNESSES = 5
MOST_GUESSES = 30


def own_executables(images: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """Give each executable to the images named for it; else to the one whose namesake it travels with.

    Counting alone would not do: `blastn` is in hundreds of images, because hundreds of tools depend on BLAST.
    """
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for image, executables in images.items():
        for executable in executables:
            holders[executable].append(image)
    keys = {executable: loose_key(executable) for executable in holders if is_command(executable)}
    common = max(RARE, EVERYWHERE * len(images))

    namesakes: defaultdict[str, list[str]] = defaultdict(list)
    owners: defaultdict[str, list[str]] = defaultdict(list)
    image_keys = {image: loose_key(tool_name(image)) for image in images}
    for executable, key in keys.items():
        held_by = holders[executable]
        owners[executable] = [image for image in held_by if image_keys[image] == key and not is_library(image)]
        if not owners[executable] and len(held_by) < common:
            owners[executable] = [image for image in held_by if _is_named_for(key, image_keys[image], image, held_by)]
        for image in owners[executable]:
            namesakes[image].append(executable)

    own = {image: list(namesakes.get(image, ())) for image in images}
    guesses: defaultdict[str, list[str]] = defaultdict(list)
    for executable in keys:
        held_by = holders[executable]
        if not owners[executable] and len(held_by) < common:
            for image in _by_company(set(held_by), images, namesakes, holders):
                (own if len(held_by) >= WITNESSES else guesses)[image].append(executable)
    for image, guessed in guesses.items():
        if len(guessed) <= MOST_GUESSES:
            own[image] += guessed
    return {image: sorted(executables) for image, executables in own.items()}


def _is_named_for(key: str, image_key: str, image: str, held_by: Collection[str]) -> bool:
    if is_library(image) and len(held_by) >= RARE:
        return False
    # A short name turns up inside other words by chance.
    return image_key in key if len(image_key) > 3 else key.startswith(image_key) and len(held_by) < RARE


def _by_company(
    held_by: set[str],
    images: Mapping[str, Collection[str]],
    namesakes: Mapping[str, list[str]],
    holders: Mapping[str, list[str]],
) -> list[str]:
    def travels_with(namesake: str) -> bool:
        others = holders[namesake]
        if not SAME_COMPANY * len(others) <= len(held_by) <= len(others) / SAME_COMPANY:
            return False
        return len(held_by.intersection(others)) >= SAME_COMPANY * len(held_by.union(others))

    candidates = [image for image in held_by if any(map(travels_with, namesakes.get(image, ())))]
    if not candidates and len(held_by) < RARE:
        candidates = [image for image in held_by if not is_library(image)]
        # Whatever depends on the owner holds all of the owner's executables. If none is held so, none is the owner.
        candidates = [image for image in candidates if _is_inside_the_others(image, held_by, images)]
    return sorted(candidates, key=lambda image: (len(images[image]), image))[:1]


def _is_inside_the_others(image: str, held_by: set[str], images: Mapping[str, Collection[str]]) -> bool:
    executables = set(images[image])
    return all(len(executables.intersection(images[other])) >= SAME_COMPANY * len(executables) for other in held_by)
