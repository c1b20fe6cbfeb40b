"""Words that hint at what a sentence is: a rule, a plan for later, a cause, a guess.

The lists cover English, Portuguese, Serbian, Polish, Chinese, Japanese and Korean. A hint only
changes how much a sentence is wanted. In another language, who spoke and when still decide.
"""

from collections import defaultdict

from ctxlab.text.words import fold, words


class Cue:
    """A list of phrases.

    Args:
        phrases: Separated by commas. They match whole words, in any case and without accents.
        parts: Separated by spaces, for scripts that join words up. They match anywhere.
    """

    def __init__(self, phrases: str, parts: str = "") -> None:
        self._parts = fold(parts).split()
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        for phrase in map(words, phrases.split(",")):
            self._by_first_word[phrase[0]].append(f" {' '.join(phrase)} ")

    def search(self, text: str) -> bool:
        """Whether the text has one of the phrases."""
        return self.among(words(text))

    def among(self, said: list[str]) -> bool:
        """The same, for a text that is already split into words."""
        line = f" {' '.join(said)} "
        for first in self._by_first_word.keys() & said:
            for phrase in self._by_first_word[first]:
                if phrase in line:
                    return True
        return self._has_part(line)

    def opens(self, said: list[str]) -> bool:
        """Whether the words begin with a phrase. A part counts anywhere: verbs may come last."""
        line = f" {' '.join(said)} "
        phrases = self._by_first_word.get(said[0], ()) if said else ()
        return line.startswith(tuple(phrases)) or self._has_part(line)

    def without_phrases(self, said: list[str]) -> list[str]:
        """The words, less each phrase."""
        line = f" {'  '.join(said)} "  # two spaces, so that neighbours do not share one
        for first in self._by_first_word.keys() & said:
            for phrase in self._by_first_word[first]:
                line = line.replace(f" {'  '.join(phrase.split())} ", "")
        return line.split()

    def without_parts(self, text: str) -> str:
        """The text with a space in place of each part."""
        for part in self._parts:
            text = text.replace(part, " ")
        return text

    def _has_part(self, line: str) -> bool:
        if line.isascii():
            return False
        joined = line.replace(" ", "")
        return any(part in joined for part in self._parts)


# ---- What the user says

RULE = Cue(
    """never, always, must, mustn't, do not, don't, dont, should not, shouldn't, from now on, rule,
    rules, required, remember, keep in mind, make sure, at most, at least, no more than,
    avoid, prefer, whenever, every time, each time, going forward, before you, let's not, lets not,
    stop using, nunca,
    sempre, deve, devem, não pode, não use, regra, lembre, evite, nikad, nikada, uvek,
    uvijek, mora, moraš, moraju, nemoj, ne sme, obavezno, pravilo, zapamti, никад, никада,
    увек, мора, немој, обавезно, правило, запамти, nigdy, zawsze, musi, musisz, muszą, nie
    wolno, zasada, pamiętaj, zapamiętaj""",
    """不要 必须 永远 始终 禁止 务必 一律 不能 不得 记住 规则 必ず 絶対 常に ないで ルール 覚えて
    반드시 절대 항상 하지마 지마세요 금지 규칙 기억해""",
)
# These only look like rules.
DOUBT = Cue(
    """don't know, don't think, don't see, don't understand, don't get, don't have, why don't,
    never mind, i remember"""
)
LATER = Cue(
    """later, eventually, some day, someday, at some point, not now, not yet, not today, remind me,
    next week, next month, next sprint, next release, in the future, backlog, follow up,
    afterwards, mais tarde, no futuro, agora não, kasnije, jednog dana, ne sada, podseti me,
    касније, не сада, później, kiedyś, nie teraz, w przyszłości, przypomnij mi""",
    "以后 稍后 将来 日后 之后再 下周 提醒我 後で あとで 後ほど 来週 나중에 다음에 추후",
)
CORRECTION = Cue(
    """actually, instead, correction, no longer, anymore, any more, after all, never mind, scratch
    that, cancel, forget, changed, change of plan, i meant, i was wrong, sorry, na verdade,
    em vez, ao invés, correção, esqueça, ipak, zapravo, umesto, ispravka, zaboravi, ипак,
    заправо, уместо, исправка, jednak, zamiast, poprawka, zapomnij, już nie""",
    """其实 改成 改为 更正 算了 取消 不再 而不是 やっぱり やはり 代わりに 訂正 ではなく
    대신 정정 취소 아니라""",
)

# ---- What the agent says

# A cause or a decision.
FINDING = Cue(
    """root cause, caused by, turns out, because, since, decided, decision, instead of, rather
    than, that's why, this means, which means, the issue, the problem, the bug, the cause,
    the fix, the solution, the reason, confirmed, can't, cannot, doesn't, causa, porque, o
    problema, em vez de, decidi, uzrok, zato što, узрок, зато што, przyczyna, ponieważ""",
    "原因 因为 问题在于 决定 理由 問題は ため 決定 원인 때문 문제는 결정",
)
# Work that is left.
OPEN = Cue(
    """remaining, remains, remain, still need, still needs, not yet, next step, next steps, todo,
    follow up, pending, unresolved, you need to, you'll need, falta, faltam, ainda,
    pendente, próximo passo, próximos passos, preostaje, pozostaje""",
    "还需 尚未 下一步 残り 未対応 まだ 次のステップ 남은 아직 다음단계",
)
# The announcement of a step. Once it is taken, the announcement says little.
STEP = Cue(
    """let me, let's, i'll, i will, i need to, i should, i'm going to, now, vou, vamos, agora,
    deixa eu, deixe-me""",
    "让我 我来 ましょう してみます 確認します 겠습니다",
)
GUESS = Cue(
    "maybe, might, perhaps, possibly, could be, i wonder, i suspect, hmm, wait, talvez, pode ser",
    "也许 可能 かもしれ 아마 수도",
)

# ---- A compaction's instructions, such as "keep the schema, drop the logs"

KEEP = Cue(
    """keep, keeping, focus, preserve, retain, remember, include, mantenha, manter, guarde, foque,
    sačuvaj, zadrži, fokusiraj, сачувај, задржи, zachowaj, zostaw, skup""",
    "保留 保存 记住 重点 关注 残して 保持 覚えて 유지 남겨 기억 보존",
)
DROP = Cue(
    """drop, omit, forget, ignore, skip, discard, remove, exclude, leave out, throw away,
    throw out, get rid of, remova, esqueça,
    omita, descarte, izbaci, izostavi, zaboravi, ignoriši, избаци, изостави, заборави,
    pomiń, usuń, zapomnij, zignoruj, odrzuć""",
    "忽略 删除 删掉 去掉 丢弃 省略 忘记 削除 無視 省いて 忘れ 삭제 무시 빼줘 생략",
)
DONT_KEEP = Cue(
    """don't keep, do not keep, don't include, do not include, don't mention, do not mention,
    no need to keep""",
    "不要保留 不用保留",
)
NEGATION = Cue(
    "not, don't, dont, never, no, without, não, nunca, ne, nemoj, не, немој, nie, nigdy",
    "不要 不用 别 ない 지마 지말",
)
LAST_MESSAGE = Cue(
    """last message, last reply, last response, last answer, latest message, latest reply, previous
    message, final message, última mensagem, última resposta, poslednju poruku, poslednji
    odgovor, последњу поруку, ostatnią wiadomość, ostatnią odpowiedź""",
    "最后一条 上一条 最後のメッセージ 最後の返信 마지막메시지 마지막답변",
)
# Words of an instruction that name no topic.
FILLER = Cue(
    """rule, rules, part, parts, talk, detail, details, discussion, discussions, stuff, related,
    rest, exact, exactly, verbatim, word, words, whole, full, summary, mention, mind"""
)
