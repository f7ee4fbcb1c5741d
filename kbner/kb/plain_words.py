"""Telling a plain word from a name, when a registry lists both."""

import re
from collections.abc import Mapping

# A large knowledge base shows which words are plain by how its descriptions use them. A short list of names has no
# such evidence, so the words that papers use most in describing their methods are given here.
_COMMON = """
a about access account act add after age aim algorithm align alignment all also an analysis analyze and annotate
annotation any application approach archive are area array article as assay assemble assembly at author average back
balance band bar base basic batch be best between big bin binary block blood body book both bound box branch bridge
browser build by call can case cell center chain change channel chart check class classify clean client clip clone
cloud cluster code collect color column combine command common compare complete complex component compute condition
connect consensus contact container content context contrast control convert copy core correct correlation count
cover coverage create cross curve custom cut cycle data database dataset date default define density depth design
detect develop difference direct discover disease display distance distribution do document domain download draft
draw drive drug each early easy edge edit effect element end energy engine environment error estimate event example
experiment explore export express expression extract factor family fast feature field figure file filter final find
first fit fix flag flow focus fold folder for force form format fragment frame framework free from full function gap
gene general generate genome get given global go good graph grid group guide have head help high hit home host how
human id identify image impact import in index infer information input insert install interface into is it item job
join just key kit label language large last layer lead learn length level library life light like line linear link
list load local location log long loop low machine main make manual map mapping mark marker mask mass master match
matrix may mean measure median memory merge method mix mode model module monitor more most motif mouse move multiple
name near net network new next no node noise normal not note now number object of off on one online only open option
or order other our out output overlap package page pair panel paper parallel parameter parse part pass patch path
pathway patient pattern peak phase pick pipeline place plan platform plot point pool population position power predict
prediction prepare primer print probe procedure process product profile program project protein protocol quality query
random range rank rate ratio raw read reader real record reduce reference region regression release remove repeat
replace report research resource response result review root rule run same sample scale scan score screen script
search section see seed segment select sequence series server service set shape share shell short show signal simple
simulate single site size small software sort source space species split spot stack stage standard start state
statistic step stop store strain stream structure study subject suite sum summary support surface survey system table
tag target task template term test text than that the then these this threshold time to tool toolkit top total trace
track train transfer transform tree trial trim true two type under unit up update use used user using utility validate
value variable variant vector version view viewer visual was we web weight well were which will window with word work
workflow wrapper year zero
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_ENDING = re.compile(r"(?:e?s|e?d|ing)$")
# Descriptions that must use a word in lower case, and more often so than capitalised, for it to be plain.
_PLAIN_USES = 40


def is_plain(name: str, word_counts: Mapping[str, int]) -> bool:
    """Say whether every word of a name, in lower case, is an ordinary one."""
    return all(_is_plain_word(word, word_counts) for word in name.lower().split())


def _is_plain_word(word: str, word_counts: Mapping[str, int]) -> bool:
    stems = {word, word.removesuffix("s"), word.removesuffix("d"), _ENDING.sub("", word)}
    listed = word in _COMMON_WORDS or any(len(stem) > 2 and stem in _COMMON_WORDS for stem in stems)
    capitalised = word_counts.get(word.title(), 0) + word_counts.get(word.upper(), 0)
    return listed or word_counts.get(word, 0) >= max(_PLAIN_USES, capitalised)
