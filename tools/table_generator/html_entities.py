"""Named character references (W3C's and WHATWG's lists, through Python's library), and single-byte charsets."""
from html.entities import html5, name2codepoint

from . import array, braces, upper_half

# Of a character's several HTML5 names PHP writes the first in ASCII order, unless it is one of these.
PREFERRED = set("""
Bscr Cfr DoubleContourIntegral DoubleDot Downarrow Implies Rfr Supset Updownarrow ZeroWidthSpace af aleph amp angle
approx awconint bbrk bcong bigcap bigcup bsim bump coloneq compfn complexes copy curlyeqprec curvearrowleft cwconint
darr dashv dharl diamond divide divonx dot doublebarwedge downdownarrows drbkarow eqcolon esdot esim expectation
exponentiale fallingdotseq forall gammad ge geqq ges gg gl gneqq grave gt gtrdot gtreqless hArr hairsp half harr
hyphen ic imagline inodot iprod isinv lAarr lE lagran langle larr larrhk lceil leftharpoondown leftharpoonup
leftrightharpoons leq les lesseqgtr lesseqqgtr lessgtr ll llarr llcorner lneqq longleftarrow lowbar lozenge lozf lrarr
lt lthree maltese map mid minusd mumap nLtv nabla napprox naturals nbsp nbump nbumpe ncong nesim nexist ngeq nges
ngsim ngtr nhArr nleftarrow nleftrightarrow nles nlsim nltri nltrie notin notniva nparallel npr nrArr nshortmid nsime
nsupset nsupseteqq ntlg ntriangleright nwarrow oS oast ocir odash olarr oline ominus orarr orderof part perp pitchfork
planck plusdo plusmn prec precapprox preceq precsim primes prod prop quot rAarr rarrhk rationals rcub rdquo realine
reg rhard rharu rightleftarrows rightleftharpoons risingdotseq rrarr rsh rsqb rsquo rthree sbquo sdotb searhk
shortparallel sigmav sim simeq spadesuit sqcap sqcup sqsub sqsupset squarf srarr ssetmn starf straightepsilon
straightphi subsetneq subsetneqq succ succapprox succcurlyeq succnapprox sum sup supe supseteqq supsetneq swarhk swarr
there4 timesb tint toea trade triangledown twoheadrightarrow uarr udarr udhar uharl ulcorner upsih urcorner varkappa
vartriangleleft vdash vert vnsub vrtri vsubnE vsubne vsupne wp wr xhArr xlArr xmap xodot xvee xwedge
""".split())
HTML4, HTML5 = 1, 2
SLOTS = 8192


def slot_of(name: str) -> int:
    hashed = 0
    for byte in name.encode():
        hashed = (hashed * 33 + byte) % 2**32
    return (hashed * 0x9E3779B1 % 2**32) * SLOTS >> 32


def tables() -> list[str]:
    standards = {(name[:-1], text): HTML5 for name, text in html5.items() if name.endswith(";")}
    for name, character in name2codepoint.items():
        standards[name, chr(character)] = standards.get((name, chr(character)), 0) | HTML4
    entities = sorted(standards, key=lambda entity: (entity[1], entity[0] not in PREFERRED, entity[0]))
    rows, slots, offset = [], [0] * SLOTS, 0
    for index, (name, text) in enumerate(entities):
        rows.append(braces([ord(text[0]), ord(text[1:] or "\0"), offset, len(name), standards[name, text]]))
        offset += len(name)
        slot = slot_of(name)
        while slots[slot]:
            slot = (slot + 1) % SLOTS
        slots[slot] = index + 1
    codecs = ("latin-1", "cp1252", "iso8859-15", "cp1251", "iso8859-5", "cp866", "mac-roman", "koi8-r")
    return [f'static const char entity_names[] = "{"".join(name for name, _ in entities)}";',
            array("html_entity entities[]", rows), array("uint16_t entity_slots[]", slots),
            array("uint16_t upper_halves[][128]", (braces(upper_half(codec, 0xFFFF)) for codec in codecs))]
