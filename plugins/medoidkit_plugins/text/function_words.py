"""Word lists: the stop words of `topic`, and the words that distinguish sentences from names."""

# Closed word classes only. Words that can also name a subject are left out: "us", "may", "mine", "down", "off", "up".
_ENGLISH_FUNCTION_WORDS = """
    an the this that these those each every either neither some any all both another other others such same no
    few many much more most less least several enough
    two three four five six seven eight nine ten eleven twelve twenty first second third last next once
    me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
    it its itself they them their theirs themselves one anybody anyone anything everybody everyone everything
    nobody none nothing somebody someone something
    what which who whom whose when where why how whatever whichever whoever whenever wherever
    about above across after against along amid among amongst around as at before behind below beneath beside besides
    between beyond by despite during except for from in into of on onto over per since than through throughout to
    toward towards under until upon via with within without
    and but or nor so yet although because if though unless whereas whether while
    am is are was were be been being do does did doing have has had having
    can cannot could might must shall should will would
    aren isn wasn weren don doesn didn hasn haven hadn couldn mustn shouldn wouldn ll re ve
    not again almost already also always else even ever here there however just never now often only perhaps quite
    rather still then therefore thus too very please etc
"""
ENGLISH_STOP_WORDS = frozenset(_ENGLISH_FUNCTION_WORDS.split())

# Frequent in sentences and headlines, and rare in names. The words that join the parts of a personal, company or
# product name ("of", "and", "for", "with", "de", "von") are left out.
SENTENCE_WORDS = frozenset(
    " ".join(
        {
            "English": "to in on at as by from after over into is are was were be has have had will can not "
            "no my me we you your it its this that how what why when does did but",
            "German": "ist sind wird werden wurde hat haben kann nicht kein keine nach auf aus zu ein eine "
            "einen ich mein meine wir sich das dem über",
            "Dutch": "niet geen een voor met naar wordt zijn heeft ik mijn dat om",
            "Scandinavian": "ikke inte är er för til till med att ett som på av har jag jeg kan",
            "French": "est sont pas ne dans une un que qui je mon ma nous vous ce cette par été",
            "Spanish": "es está son se por una mi ha fue puede más tras",
            "Portuguese": "não é foi um uma com em ao meu minha são após",
            "Italian": "non è per che il sono nel alla mio mia gli",
            "Polish and Czech": "nie się jest dla jak że nelze není pro jsou",
            "Russian and Ukrainian": "не на для что по из как это при за или від що",
            "Finnish": "ei ole ovat että tai kun",
            "Turkish": "bir için bu ile değil olarak yok",
            "Indonesian": "yang untuk tidak dengan dari ini ke",
            "Arabic and Persian": "في من على إلى عن مع لا أن هذا غير در از به را است برای",
            "Hebrew": "של את על לא עם אין זה",
            "Hindi": "है हैं में को से के की का नहीं पर ने",
        }.values()
    ).split()
)
