"""Words that are too common to show what a text is about. All are folded: see `words.fold`."""

import re

_BY_LANGUAGE = {
    "English": """a about after again all already also always am an and any anything are aren't as
        at be because been before being both but by can can't cannot could couldn't d did didn't do
        does doesn't doing don't dont e each either else etc ever every everything for from g get
        got had has hasn't have haven't he her here his how i if in into is isn't it its just let
        lets like ll m many may maybe me might more much must mustn't my need needs neither never
        no nor not nothing now of ok okay on one only or other our out over please re really s said
        same say shall she should shouldn't so some something still such sure t than thanks that
        the their them then there these they think this those to too up us ve very want wants was
        wasn't we were weren't what when whenever where which while who why will with without won't
        would wouldn't yeah yes you your""",
    "Portuguese and Spanish": """al ao aos como con cual cuando da das de deve donde el ela
        ele em en es essa esse esta estao este eu foi isso isto la las lo los mais mas meu minha mi
        muito na nao nas nos nosso nunca o onde para pela pelo pero por quais qual quando quanto que
        sao se sem sempre ser seu siempre sua tambem tem um uma un una voce y""",
    "French and German": """au avec ce dans des du est et il jamais je le les ne nous ou pas pour
        quel quelle qui sont sur toujours une vous aber auf auch bitte das dem den der ein eine
        einen fur ich immer ist kein keine nicht nie niemals oder sie sind und von welche
        welcher wie wir zu""",
    "Serbian and Polish": """bi ce cemo ili iz kada kako koja koje koji koliko li nije nikad
        nikada od sa smo sta sto su sve u uvek za ale czy dla jak jaka jaki jakie juz ktory
        nigdy oraz sie w z zawsze ze""",
    "Cyrillic": """а али без бы в вы да для до если же за и из или је к как какои како ко који ли мы
        на не нет ни никад никогда о од от по при с са се су та то у что шта это я""",
    "Korean": """가 것 그 그것 그리 나 내 는 도 를 무엇 뭐 뭐야 뭔가 수 안 않고 않는 않습 어디
        어떤 어떻 언제 얼마 에 에서 우리 은 을 의 이 이것 인가 입니 있는 있습 있어 저
        절대 제 좀 주세 하고 하는 하세 하지 한 할 합니 항상 해 해야 해주 해줘 했습
        마 마세 어느 있나 누구""",
    "Japanese": "何 私",
}
COMMON = frozenset(word for listed in _BY_LANGUAGE.values() for word in listed.split())
# Words of a letter or two, such as "a" and "no", belong to several languages.
LANGUAGE_OF = {w: name for name, listed in _BY_LANGUAGE.items() for w in listed.split() if w[2:]}

COMMON_CHINESE = re.compile(
    "我们|你们|这个|那个|一下|一个|可以|不要|需要|什么|多少|哪个|哪里|怎么|已经|必须|永远"
    "|其实|改成|改为|换成|更正|[的了是吗呢吧把和请我你谁]"
)
KOREAN_PARTICLES = re.compile("(?<=.)(?:으로|에서|입니다|[은는을를])$")
