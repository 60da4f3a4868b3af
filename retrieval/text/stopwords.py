"""Words that say nothing about a topic, without their accents. Other languages rely on BM25 to discount theirs."""

_LISTS = {
    "english": """
        a about again all also am an and any anyone anything are as at be been being both but by can cannot could did
        do does doing each else for from had has have having he her here hers him his how i if in into is it its just
        many may me might much must my myself no nor not of on or our ours please shall she should so some someone
        something such tell than that the their theirs them then there these they this those to too us very was we
        were what whats when where whether which while who whom whose why will with would you your yours
    """,
    "dutch": """
        aan als bij dat de die dit een en er had heb heeft het hij hoe ik in is je kan maar met mijn naar niet of om op
        te van voor waar wanneer was wat we welke wie wordt zijn
    """,
    "french": """
        a au aux avec ce ces cette combien comment d dans de des du elle en est et il ils j je l la le les ma mes mon
        ne nous on ou par pas pour qu quand que quel quelle quelles quels qui s sa se ses son sont sur un une vous y
    """,
    "german": """
        am an auch auf aus bei das dem den der des die ein eine einem einen einer es fur hat ich im in ist kann mein
        meine mit nicht oder sie sind und von wann was welche wer werden wie wir wird wo zu zum zur
    """,
    "italian": """
        a al che chi come con da dei del della di dove e gli i il in l la le lo mio non o per qual quale quando quanto
        si sono su un una
    """,
    "portuguese": """
        a ao as com como da das de do dos e em eu meu na nao no o onde os ou para por qual quando quanto que se um uma
    """,
    "spanish": """
        a al como con cual cuando cuanto de del donde el en es la las lo los mi no o para por que se son su un una y
    """,
}

STOP_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
