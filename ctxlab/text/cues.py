"""The only word lists: hints in English, Serbian, Polish and Chinese.

A hint moves a sentence up the order or next to another. In any other language the general
signals (who said it, rarity, recency, reuse) still decide alone.
"""

import re


def _any_of(words: str, ideographs: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{words})\b|(?=[\u3400-\u9fff])(?:{ideographs})")


class Cue:
    """Finds a hint in any case. Lowering the text is several times faster than IGNORECASE."""

    def __init__(self, words: str, ideographs: str) -> None:
        self._pattern = _any_of(words, ideographs)
        self._ascii = re.compile(rf"\b(?=\w)(?:{words})\b", re.ASCII)  # twice as fast again

    def search(self, text: str) -> re.Match[str] | None:
        return (self._ascii if text.isascii() else self._pattern).search(text.lower())

    def match(self, text: str) -> re.Match[str] | None:
        return self._pattern.match(text[:40].lower())


RULE = Cue(
    r"never|always|must|do not|don['’]?t (?!know|think|see|have|get|understand)\w+|from now on"
    r"|rules?|required?|remember|keep in mind|make sure|at (?:most|least)|no more than|avoid"
    r"|nikad\w*|uv(?:ij)?ek|mora\w*|nemoj\w*|ne sm\w+|obavezno|pravil[oa]|zapamti"
    r"|никад\w*|увек|мора\w*|немој\w*|обавезно|правил[оа]|запамти"
    r"|nigdy|zawsze|mus[iz]\w*|nie wolno|zasad[ay]|(?:za)?pamiętaj",
    "不要|必须|永远|始终|禁止|务必|一律|不能|不得|记住|规则",
)
LATER = Cue(
    r"(?:for|until|till|but) later|later(?: on)?[,:]|later(?: on)? (?:we|i|let|you)"
    r"|(?:will|['’]ll|let['’]s|should|can|need to|want to) [^.?!]{1,80} later|eventually|some ?day"
    r"|don['’]?t (?:start|do|work)[^.?!]{0,20} (?:now|yet)"
    r"|^after [^.?!]{1,40} (?:we|i)(?: want| will| plan|['’]ll)"
    r"|not (?:now|today)|remind me|next (?:week|month|sprint|release|quarter)|backlog"
    r"|at some point|(?:once|when|after) (?:this|that|we|it)(?: is| are|['’]s|['’]re)? "
    r"(?:done|finished|merged|ship\w*)|after (?:the )?(?:launch|release)"
    r"|kasnije|jednog dana|ne sada?|podseti me|sledeće nedelje|касније|не сада?|подсети ме"
    r"|później|kiedyś|nie teraz|w przyszłym \w+|w przyszłości|przypomnij mi",
    "以后|稍后|将来|日后|回头再|之后再|下周|下个月|提醒我",
)
CORRECTION = Cue(
    r"actually|instead|correction|no longer|any ?more|after all|never ?mind|scratch that|cancel"
    r"|forget (?:about|the|that|it|what)|change of plans?"
    r"|(?:changed|moved) to|(?:has|have) (?:changed|moved)|i meant|i was wrong"
    r"|withdraw|drop (?:the|that)|^no(?=,)|^wait|^sorry"
    r"|ipak|zapravo|umesto|ispravka|zaboravi|više ne|otkaži|ипак|заправо|уместо|исправка|заборави"
    r"|jednak|zamiast|poprawka|korekta|zapomnij|już nie|anuluj|zmiana",
    "其实|改成|改为|更正|算了|取消|不再|不用了|而不是",
)
# In talk, people tell facts about themselves; the rest is mostly courtesy.
SELF = Cue("i|my|we|our|sam|smo|moj[aei]?|сам|смо|мој[аеи]?|mój|mam|jestem", "我")
REQUEST = Cue(r"please|(?:can|could|would) you|molim|молим|proszę", "请|帮我")
OBJECTION = Cue("no|nope|wait|ne|не|nie(?=,)", "不对|不是|不，")
ASSENT = Cue(
    r"ye[sp]|yeah|ok(?:ay)?|sure|do (?:it|that)|go|da|može|да|може|tak|\d+", "好|是|可以|对"
)
# How the agent announces its next step. Quoted later, that step would read as still to come.
INTENTION = re.compile(r"\b(?:[Ll]et me|[Ll]et['’]s|I['’]ll|I will|I (?:need|should|want)|^Now )")
# How it states a cause or a decision, which may be anywhere in a turn.
FINDING = Cue(
    r"root cause|turns out|because|decided|instead of|that(?:['’]s| is) why|this means"
    r"|the (?:\w+ )?(?:issue|problem|bug|cause|fix|solution|reason)(?: here)?(?: is| was|(?=\**:))"
    r"|(?:found|see) the (?:\w+ )?(?:issue|problem|bug|cause)"
    r"|uzrok|zato što|узрок|зато што|przyczyn\w+|ponieważ",
    "原因|因为|问题在于|决定",
)

# What follows is for the instructions of a compaction, such as "keep the schema, drop the logs".
# It is matched against lowered text.
DROP = _any_of(
    r"drop|omit|forget|ignore|skip|discard|remove|exclude|without|leave out|except|not|no"
    r"|don['’]?t|izbaci|izostavi|zaboravi|ignoriši|bez|избаци|изостави|заборави|без"
    r"|pomiń|usuń|zapomnij|zignoruj|odrzuć",
    "忽略|删除|删掉|去掉|丢弃|省略|不要|不用",
)
KEEP = _any_of(
    r"(?:don['’]?t|do not|never) (?:drop|omit|forget|lose|skip|remove|leave out)"
    r"|(?<!not )(?<!n't )(?<!n’t )(?:keep|focus|preserve|retain|remember|include)"
    r"|(?:ne|nemoj da) (?:zaboravi|izgubi)\w*|sačuvaj|zadrži|fokusiraj|сачувај|задржи"
    r"|nie (?:zapomnij|pomijaj|usuwaj)|zachowaj|zostaw|skup",
    "不要(?:忘记|丢掉|丢失|删除|省略)|(?<!不要)(?<!不用)(?:保留|保存|记住|重点|关注)",
)
LAST_MESSAGE = _any_of(
    r"(?:last|latest|final|previous) (?:message|reply|response|answer)"
    r"|posl[ej]+dnj\w+ (?:poruk|odgovor)\w*|последњ\w+ (?:порук|одговор)\w*"
    r"|ostatni\w* (?:wiadomoś|odpowied)\w*",
    "(?:最后|上)一?[条个]?(?:消息|回复|回答)",
)
FILLER = _any_of(
    r"the|an?|and|or|but|of|on|in|to|for|from|with|about|all|any|every(?:thing)?|anything|only"
    r"|please|our|my|we|i|it|is|are|was|were|that|this|what|do|keep|include|else|other|rest"
    r"|rules?|parts?|talk|details?|discussions?|stuff|related|exact(?:ly)?|verbatim|words?|whole|full|summary"
    r"|sve|o|u|na|za|ali|samo|све|о|у|на|за|и|wszystko|w|z|ale|oraz|tylko|przepisz|całości",
    "关于|有关|相关|所有|全部|内容|讨论|细节|完整|保留|[的请把和但]",
)

# Stems too common to show that two sentences share a subject.
_COMMON = _any_of(
    r"you|can|not|now|let|how|why|has|use|did|don|its|one|get|see|yes|nie|się|jest"
    r"|actua|after|again|also|befor|could|doe|from|have|here|inste|into|just|later|like|make"
    r"|more|need|only|pleas|shoul|some|still|sure|than|that|them|then|there|they|thi|think|want"
    r"|were|what|when|which|will|with|would|your",
    "我们|这个|那个|一下|可以|不要|需要",
)


def is_telling(stem: str) -> bool:
    """Whether two sentences that share this stem are likely to be about the same thing."""
    if len(stem) < (2 if stem[0] >= "\u3040" else 3) or stem.isdigit():
        return False
    return not (_COMMON.fullmatch(stem) or FILLER.fullmatch(stem))
