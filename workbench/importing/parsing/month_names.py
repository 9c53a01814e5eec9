"""The names of months and weekdays in the main European languages."""

from workbench.core.text import fold_text

_MONTH_NAME_LINES = """
january february march april may june july august september october november december
januar februar märz april mai juni juli august september oktober november dezember
jänner feber mrz apr mai jun jul aug sept okt nov dez
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
januari februari maart april mei juni juli augustus september oktober november december
jan febr mrt apr maj juni juli augusti setiembre okt nov desember
jan feb maerz apr mai jun jul aug sep okt nov dez
januar februar marts april maj juni juli august september oktober november december
styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
leden únor březen duben květen červen červenec srpen září říjen listopad prosinec
ledna února března dubna května června července srpna září října listopadu prosince
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
január február március április május június július augusztus szeptember október november december
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
"""
_WEEKDAYS = fold_text(
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag "
    "freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes "
    "miércoles jueves viernes sábado domingo lunedì martedì mercoledì giovedì venerdì sabato "
    "domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
).split()
_MONTHS = {
    name: number
    for year in fold_text(_MONTH_NAME_LINES).strip().splitlines()
    for number, name in enumerate(year.split(), 1)
}


def parse_month_name(word: str) -> int | None:
    """Return 1-12 for `word`, a month name or an unambiguous prefix of one; otherwise `None`."""
    word = fold_text(word)
    matches = {number for name, number in _MONTHS.items() if name.startswith(word)}
    return _MONTHS.get(word) or (matches.pop() if len(matches) == 1 and len(word) > 2 else None)


def is_weekday(word: str) -> bool:
    """Return True if `word` is a weekday name, or a prefix of at least two letters."""
    return len(word) > 1 and any(day.startswith(fold_text(word)) for day in _WEEKDAYS)
