"""How often a small table in each of seven legacy encodings is read right."""

import tempfile
from pathlib import Path

import numpy as np

import steadfit as sf

TABLES = 200

# A language's column names, and the labels in its cells.
WORDS = {
    "cp1252": [
        ("Größe Gewicht Qualität Ernährung Körper Häufigkeit Alter Stärke Übung Zufriedenheit Maß",
         "männlich weiblich München Köln früh spät groß klein Zürich täglich"),
        ("âge durée qualité santé région résultat poids fréquence température numéro catégorie",
         "élevé faible été hiver Genève Besançon marié célibataire très décédé"),
        ("año país género edad región educación presión puntuación tamaño días categoría",
         "sí no España México Bogotá niño mañana médico Perú varón"),
        ("região média situação idade profissão saúde número período avaliação pressão",
         "não sim São_Paulo Brasília ótimo médio péssimo viúvo João manhã"),
        ("ålder kön längd vikt hälsa år område høyde kjønn årsak värde",
         "Malmö Göteborg Århus Tromsø hög låg färdig män kvinna dålig"),
        ("Conc(µg/L) Vol(µl) Temp(°C) Area(m²) pH Cost(€) Dose(µM) BMI(kg/m²) Angle(°) Price(£)",
         "control treated don’t low–high naïve café 5–10 yes no"),
    ],
    "gbk": [
        ("性别 年龄 学历 收入 满意度 城市 身高 体重 血压 编号 组别 心率 职业 得分 温度 浓度 时间",
         "男 女 是 否 北京 上海 本科 硕士 对照组 实验组 正常 肿瘤 非常同意 一般 高 低"),
    ],
    "big5": [
        ("性別 年齡 學歷 收入 滿意度 城市 身高 體重 血壓 編號 組別 心率 職業 得分 溫度 濃度 時間",
         "男 女 是 否 台北 高雄 大學 碩士 對照組 實驗組 正常 腫瘤 非常同意 普通 高 低"),
    ],
    "shift_jis": [
        ("性別 年齢 学歴 収入 満足度 地域 身長 体重 血圧 番号 グループ 心拍数 職業 スコア 温度",
         "男性 女性 はい いいえ 東京 大阪 会社員 学生 対照群 介入群 正常 あり なし 高い"),
    ],
    "cp1250": [
        ("płeć wiek wykształcenie dochód miejscowość ciśnienie wzrost częstość ilość stężenie",
         "mężczyzna kobieta Łódź Kraków Gdańsk średnie wyższe często żonaty próba"),
        ("věk pohlaví vzdělání příjem město výška hmotnost počet skóre měření četnost",
         "muž žena Plzeň Brno střední vysokoškolské často ženatý nízký léčba"),
        ("életkor nem végzettség jövedelem település magasság testsúly hőmérséklet idő",
         "férfi nő Győr Pécs felsőfokú középfokú nős egyedülálló első műtét"),
    ],
    "cp1251": [
        ("Возраст Пол Доход Город Рост Вес Давление Пульс Группа Оценка Номер Образование Дата",
         "мужской женский да нет Москва Казань высшее среднее контроль опыт норма м ж"),
        ("Вік Стать Дохід Місто Зріст Вага Тиск Група Оцінка Освіта Кількість",
         "чоловік жінка так ні Київ Львів вища середня контроль дослід"),
    ],
    "cp949": [
        ("성별 나이 학력 소득 만족도 지역 키 체중 혈압 번호 집단 심박수 직업 점수 온도 날짜",
         "남 여 남성 여성 예 아니오 서울 부산 대졸 고졸 대조군 실험군 정상 높음 낮음"),
    ],
}  # fmt: skip


def encoded_table(rng, encoding):
    """(header, rows) with 2 to 6 columns. Its names, one or two columns' labels, or both are
    in the language."""
    while True:
        names, labels = (x.split() for x in WORDS[encoding][rng.integers(len(WORDS[encoding]))])
        width, height, where = rng.integers(2, 7), rng.integers(5, 41), rng.integers(3)
        header = rng.permutation(names)[:width].tolist()
        header = [f"v{j}" for j in range(width)] if where == 0 else header
        columns = [rng.normal(50, 10, height).round(1).astype(str) for _ in range(width)]
        for j in range(0 if where == 1 else min(rng.integers(1, 3), width - 1)):
            columns[j] = rng.choice(rng.permutation(labels)[: rng.integers(2, 5)], height)
        rows = np.column_stack(columns).tolist()
        if not as_text(header, rows).isascii():
            return header, rows


def as_text(header, rows):
    return "".join(",".join(row) + "\r\n" for row in [header, *rows])


def share_read_right(rng, encoding, count, folder):
    """Right means every name and every label."""
    right, path = 0, folder / "table.csv"
    for _ in range(count):
        header, rows = encoded_table(rng, encoding)
        path.write_bytes(as_text(header, rows).encode(encoding))
        try:
            table = sf.read_table(path)
        except sf.InputError:
            continue
        right += _words(list(table), table.to_numpy().tolist()) == _words(header, rows)
    return right / count


def _words(header, rows):
    return [cell for row in [header, *rows] for cell in row if not str(cell).isascii()]


def main():
    rng = np.random.default_rng(2027)
    with tempfile.TemporaryDirectory() as folder:
        shares = {each: share_read_right(rng, each, TABLES, Path(folder)) for each in WORDS}
    for name, share in (shares | {"all": np.mean(list(shares.values()))}).items():
        print(f"{name:10}{share:7.1%}")


if __name__ == "__main__":
    main()
