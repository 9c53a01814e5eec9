"""The words and codes that name each quantity: English, DCS abbreviations, German and Chinese.

Patterns match the output of `normalise_words`, which has no case, accents or punctuation.
"""

import re

from workbench.core.text import fold_text
from workbench.data.tags import Quantity

#: The rest of a longer name or description is commentary.
MAX_TEXT_LENGTH = 200


def normalise_words(text: str) -> str:
    """Return `text` as lower-case words: "FlueGasO2_pct" becomes "flue gas o2 pct"."""
    boundary = r"(?<=[a-z])(?=[A-Z])(?!O[xX2])|(?<=[a-z]{2})(?=O2)|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    spaced = re.sub(boundary, " ", text[:MAX_TEXT_LENGTH])
    words = re.sub(r"[^\w%°@]|_", " ", fold_text(spaced))
    # Upper-case DCS names run a gas and its suffix together: O2SP, NOXPPM.
    words = re.sub(r"\b(nox|so2|co2|o2|co)(?=(pv|sp|ppm|pct|avg|dry|wet|act)\b)", r"\1 ", words)
    return " ".join(words.split())


def compile_words(whole_words: str, fragments: str = "") -> re.Pattern[str]:
    """Compile alternatives that match as `whole_words`, and `fragments` that match anywhere.

    Fragments are for German compounds, for Chinese and Korean, and for run-together DCS names.
    """
    pattern = rf"(?<![a-z])(?:{whole_words})(?![a-z])"
    return re.compile(f"{pattern}|{fragments}" if fragments else pattern)


#: Phrases that contain a quantity's word, but give a location or a reference condition.
QUALIFIERS = compile_words(
    r"(high|low|intermediate|hi|lo) (pressure|press|temp|temperature|nox)(?= [a-z])|de ?nox|"
    r"(@|at|to|ref|auf|bei) ?\d[\d ]*(%|pct|percent)? ?o2|\d[\d ]*% ?o2|o2 corr\w*|"
    r"(temp\w*|press\w*) (compensated|corrected)|(full|part|base) load|on load|co ?fir\w*( rate)?|"
    r"current(?= [a-z]{4})|(on|at) (the )?(lower|higher) heating value",
    r"(hoch|mittel|nieder)druck|[高中低][压温]|减温|空压",
)
#: A tag with one of these words is about a quantity, but does not have its value or its range.
INDIRECT = compile_words(
    r"bias|trim|offset|deviation|dev|error|err|delta|difference|imbalance|split|spread|ratio|"
    r"correction|factor|gain|ramp|change|std|stdev|limit|alarm|alm|trip|fault|flag|quality code|"
    r"cal|calibration|span|mode|code|id$|^index|counter|totali[sz]er|cumulative|hours|time|"
    r"^(hour|day|month|year|shift|test|run)$|cost|price|penalty|reduction|removal(?! eff)|vib\w*",
    r"abweichung|verhaltnis|grenzwert|storung|zahler|korrektur|偏置|偏差|报警|累计|故障|比$|振动",
)
SETPOINT = compile_words(
    r"set ?points?|sp|stpt|setpt|bias|trim|consigne", r"sollwert|设定|偏置|설정"
)
STATUS = compile_words(
    r"status|state|sts|on|off|running|run|in service|enabled?|lit|open|closed",
    r"betrieb$|ein aus|状态|运行$|启停",
)
COUNT = compile_words(
    r"(number|num|no|nr|n) (of )?[a-z]+s|count|qty|"
    r"(mills|burners|guns|pumps|fans|lances|feeders)( (in service|on|running|lit|in use))?$",
    r"anzahl|台数|数量|个数",
)
#: One of several like items, or an auxiliary: not the whole unit.
EQUIPMENT = compile_words(
    r"mills?|pulv\w*|feeders?|fdr|burner ?(\d+|[a-h])|bnr|igniters?|ignitors?|pilot|fans?|[fi]df|"
    r"pumps?|pmp|bfpt?|motor|mtr|compressor|aux\w*|house|station service|scr|sncr|fgd|esp|aph|"
    r"heaters?|htr|condenser|cyclone|precip\w*|isentropic|remov\w*|captur\w*|collect\w*|reactive|"
    r"cpu|solar|wind|import|bed|soot\w*|(coal|fuel)( flow)? [a-h]$",
    r"de ?nox|desul|muhle|zuteiler|geblase|lufter|pumpe|eigenbedarf|blindleistung|"
    r"磨|给煤机|风机|泵|电机|脱|除尘|厂用|无功|缸",
)
TOTAL = compile_words(r"total|tot|sum", r"gesamt|总")
#: Steam that serves the plant, and so says nothing of its load.
AUXILIARY_STEAM = compile_words(
    r"soot\w*|sb|atomi[sz]\w*|extr\w*|bleed|gland|seal|bypass|vent|inj\w*|export|process|"
    r"deaerator|dea|purge|lp|ip|reheat\w*|rh",
    r"anzapf|russbl|吹灰|抽汽|辅|旁路|供热",
)

#: Nouns that say what is measured, whatever the substance. The last in a text is its head noun.
MEASUREMENT_NOUNS: dict[Quantity, re.Pattern[str]] = {
    "temperature": compile_words(
        r"temps?|tmp|temperatures?|fegt|egt|dew ?point|(dry|wet) bulb",
        r"temperatur|temp(?![a-z])(?<!attemp)|taupunkt|温度|[汽烟风水床壁油炉]温|온도",
    ),
    "pressure": compile_words(
        r"press?|prs|pressures?|dp|draft|draught|vacuum|vac|baro\w*",
        r"pressure|press(?![a-z])|druck|vakuum|压力|[汽风负差气水油床]压|压差|真空|압력",
    ),
    "flow": compile_words(
        r"flows?|flw|flo|fl|flowrate|feed ?rate|consumption|injection|dosing|usage",
        r"(?<!over)flow(?![a-z])|flw|durchfluss|menge|(massen|volumen|dampf|luft)strom|durchsatz|"
        r"verbrauch|流量|[风煤水氨气汽油料]量|蒸发量|유량",
    ),
    "position": compile_words(
        r"pos|posn|position|opening|tilts?|yaw|angle|stroke|pitch",
        r"stellung|position|offnung|开度|摆角|阀位|角度|개도",
    ),
    "speed": compile_words(r"speed|spd|rpm", r"drehzahl|转速"),
    "level": compile_words(r"level|lvl", r"fullstand|niveau|wasserstand|[水液料]位"),
    "current": compile_words(r"current|amps?|amperes?", r"motorstrom|stromaufnahme|电流"),
}
#: Without a measurement noun, one of these means its position.
ACTUATOR = compile_words(
    r"dampers?|dmpr?|dpr|valves?|vlv|registers?|vanes?|igv|louv(re|er)s?",
    r"klappe|ventil(?!at)|风门|挡板|阀|[动静]叶|댐퍼",
)
#: What flows, in order of precedence: "steam attemperator flow" is water, "mill air" is air.
FLOW_MEDIA: dict[Quantity, re.Pattern[str]] = {
    "water flow": compile_words(
        r"water|wtr|fw|feed ?water|sprays?|attemp\w*|desup\w*|condensate|cndnsate|blow ?down|cw",
        r"fwfl|wasser|kondensat|einspritz|(?<!氨)水|급수",
    ),
    "air flow": compile_words(r"air|[ps]a|(s|cc)?ofa|over ?fire", r"airfl|luft|风|空气|공기"),
    "reagent flow": compile_words(
        r"urea|ammonia|nh3|reagent|limestone|lime|sorbent",
        r"harnstoff|ammoniak|kalk|尿素|氨|石灰",
    ),
    "flue gas flow": compile_words(r"flue|fgr|stack|exhaust|recirc\w*", r"rauchgas|abgas|烟气"),
    "steam flow": compile_words(r"steam|stm|ms", r"steamfl|stmfl|dampf|汽|蒸发|증기"),
    "fuel flow": compile_words(
        r"fuel|coal|gas|(?<!lube )(?<!seal )oil|ng|bfg|cog|ldg|biomass|lignite|wood|bark|feeder",
        r"(fuel|coal|gas)fl|brennstoff|kohle|erdgas|gas(menge|verbrauch)|heizol|"
        r"煤|燃料|燃气|天然气|燃油|연료|석탄",
    ),
}
#: Names of a quantity that take precedence over a measurement noun within them.
COMPOUND_NAMES: dict[Quantity, re.Pattern[str]] = {
    "heat loss": compile_words(
        r"(efficiency|heat|stack|gas|flue|radiation|carbon) loss(es)?$", r"verlust|热损失"
    ),
    "heat rate": compile_words(
        r"heat ?rate|[ng]u?hr|nphr|specific (fuel|coal|heat) \w+",
        r"warmeverbrauch|煤耗|热耗|열소비",
    ),
    "efficiency": compile_words(r"eff|effy|eta", r"efficien|wirkungsgrad|rendement|效率|효율"),
    "firing rate": compile_words(
        r"fir(e|ing) ?(rate|demand)|(boiler|fuel) master|burner (load|modulation|output)|"
        r"modulation",
        r"(brenner|feuerungs?(warme)?)leistung|燃烧率|锅炉主控",
    ),
    "unburnt carbon": compile_words(
        r"loi|ubc|unburn(t|ed)|loss on ignition|(carbon|c) in (fly )?ash|fly ?ash carbon",
        r"gluhverlust|unverbrannt|飞灰|含碳量",
    ),
    "heating value": compile_words(
        r"[hl]hv|[gn]cv|calorific|heating value|wobbe", r"heizwert|brennwert|热值|发热量"
    ),
    "fuel flow": compile_words(r"heat input|total (fuel|coal)$"),
}
#: Names of a quantity that apply if no measurement noun does, in order of precedence.
SIMPLE_NAMES: dict[Quantity, re.Pattern[str]] = {
    "fuel property": compile_words(
        r"volatiles?|grindability|hardgrove|hgi|fineness|fixed carbon|(ash|sul(ph|f)ur)( %)?$|"
        r"(?<!gas )(?<!stack )(?<!air )moisture|(ash|sul(ph|f)ur) content|"
        r"(fuel|coal|gas) (quality|analysis|grade|nitrogen|carbon|hydrogen|ash|sul(ph|f)ur)",
        r"aschegehalt|wassergehalt|水分|灰分|挥发分|硫分|煤质",
    ),
    "nitrogen oxides": compile_words(
        r"no ?x|no2|nitrogen (di)?oxides?|nitric oxide|no(?= ppm| mg|$)",
        r"stickoxid|氮氧化物|질소산화물",
    ),
    "sulphur dioxide": compile_words(
        r"so ?2(?!\d)|sox|sul(ph|f)ur dioxide", r"schwefeldioxid|二氧化硫"
    ),
    "carbon dioxide": compile_words(r"co2(?!\d)|carbon dioxide", r"kohlen(stoff)?dioxid|二氧化碳"),
    "carbon monoxide": compile_words(
        r"co(?!2|\d\d)|carbon monoxide", r"kohlen(stoff)?monoxid|一氧化碳|일산화탄소"
    ),
    "ammonia": compile_words(r"(nh3|ammonia) slip|slip", r"schlupf|氨逃逸|逃逸氨"),
    "opacity": compile_words(r"opacity|opac|smoke", r"trubung|opazitat|浊度|黑度"),
    "dust": compile_words(r"dust|particulates?|pm", r"staub(?!f)|[烟粉]尘|颗粒物"),
    "oxygen": compile_words(
        r"o2(?!\d\d)|oxygen|oxy", r"sauerstoff|氧量|含氧|氧含量|氧浓度|氧气|산소"
    ),
    "humidity": compile_words(r"humidity|humid", r"luftfeucht|湿度"),
    "load": compile_words(
        r"load|(gross|net|gen|unit) ?mwe?|mwe?|megawatts?|generation|last$|(block|kessel)last|"
        r"(generator|gen|unit|gross|net|active|electric\w*|boiler|heat|thermal) (output|power)|"
        r"power output|(unit|gross|net|boiler|gen)(load|power)",
        r"leistung|负荷|功率|출력|부하",
    ),
    "power": compile_words(r"power|pwr"),
}
_CODE_LETTERS: dict[Quantity, tuple[str, str]] = {
    "temperature": ("ct", "t[tie]|tic|tit"),
    "pressure": ("cp", "pd?[ti]|pic|pit"),
    "flow": ("cf", "f[ti]|fic|fit"),
    "level": ("cl", "l[ti]|lic|lit"),
    "position": ("cg", "z[ti]"),
}
#: The measuring circuit of a KKS code (10HNA10CT001), or an ISA instrument code (TT-101).
INSTRUMENT_CODES = {
    quantity: re.compile(rf"[a-z]{{3}} ?\d\d ?{kks} ?\d{{3}}|(?<![a-z])(?:{isa}) ?\d{{3}}")
    for quantity, (kks, isa) in _CODE_LETTERS.items()
}
