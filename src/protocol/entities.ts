// HTML's character references, for Markdown and for fetched pages.

/** The names of U+00A0 to U+00FF, in order. */
const LATIN_NAMES = `nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr
  deg plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12
  frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc
  Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times
  Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml
  aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde
  ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn
  yuml`;

/** The common names among the other two thousand, each with its code point in hexadecimal. */
const OTHER_NAMES = `quot:22 amp:26 apos:27 lt:3c gt:3e lpar:28 rpar:29 lbrack:5b rbrack:5d lbrace:7b
  rbrace:7d vert:7c ast:2a num:23 grave:60 dollar:24 ensp:2002 emsp:2003 thinsp:2009
  zwnj:200c zwj:200d ndash:2013 mdash:2014 lsquo:2018 rsquo:2019 ldquo:201c rdquo:201d
  dagger:2020 bull:2022 hellip:2026 permil:2030 prime:2032 lsaquo:2039 rsaquo:203a
  euro:20ac trade:2122 larr:2190 uarr:2191 rarr:2192 darr:2193 harr:2194 crarr:21b5
  lArr:21d0 rArr:21d2 hArr:21d4 forall:2200 part:2202 exist:2203 empty:2205 isin:2208
  notin:2209 prod:220f sum:2211 minus:2212 radic:221a infin:221e and:2227 or:2228
  cap:2229 cup:222a int:222b asymp:2248 approx:2248 ne:2260 equiv:2261 le:2264 ge:2265
  sub:2282 sup:2283 sdot:22c5 hearts:2665 check:2713 cross:2717 star:2606 starf:2605
  alpha:3b1 beta:3b2 gamma:3b3 delta:3b4 epsilon:3b5 theta:3b8 lambda:3bb mu:3bc
  pi:3c0 rho:3c1 sigma:3c3 tau:3c4 phi:3c6 omega:3c9 Delta:394 Sigma:3a3 Omega:3a9`;

const CODE_POINTS = new Map([
  ...LATIN_NAMES.split(/\s+/).map((name, index) => [name, 0xa0 + index] as const),
  ...OTHER_NAMES.split(/\s+/).map((entry) => {
    const [name = "", digits = ""] = entry.split(":");
    return [name, parseInt(digits, 16)] as const;
  }),
]);

/** For one such as `&amp;` or `&#38;`. One that is not known stays as it is. */
export function decodeReference(reference: string): string {
  const name = reference.slice(1, -1);
  const codePoint = name.startsWith("#") ? Number(`0${name.slice(1)}`) : CODE_POINTS.get(name);
  if (codePoint === undefined) return reference;
  const isSurrogate = codePoint >= 0xd800 && codePoint <= 0xdfff;
  const isValid = codePoint > 0 && codePoint <= 0x10ffff && !isSurrogate;
  return isValid ? String.fromCodePoint(codePoint) : "\ufffd";
}
