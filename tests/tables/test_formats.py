"""However a table is stored, it is the same table."""

import gzip
from shutil import rmtree

import numpy as np
import pandas as pd
import pytest

from kdc.api.tables import as_table
from kdc.core.errors import InputError
from kdc.io.tables import limits, sources


def assert_same(table, expected):
    assert table.columns == expected.columns
    assert table.experiments == expected.experiments
    order, expected_order = (np.argsort(t.regime, kind="stable") for t in (table, expected))
    np.testing.assert_array_equal(table.regime[order], expected.regime[expected_order])
    np.testing.assert_allclose(table.values[order], expected.values[expected_order], rtol=1e-15)


def grouped(frame, mark, decimal):
    spell = {ord(","): mark, ord("."): decimal}
    return frame.assign(
        **{name: [f"{v:,}".translate(spell) for v in frame[name]] for name in frame.columns[1:3]}
    )


def csv(frame, **how):
    return frame.to_csv(**{"index": False, **how})


SAVED = {
    "plain": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "spaces": lambda f: csv(f, sep=" ", na_rep="NA"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "thousands": lambda f: csv(grouped(f, ",", ".")),
    "thousands with points": lambda f: csv(grouped(f, ".", ","), sep=";", decimal=","),
    "thousands with spaces": lambda f: csv(grouped(f, "\xa0", ","), sep=";", decimal=","),
    "byte-order mark and CRLF": lambda f: "\ufeff" + csv(f, lineterminator="\r\n"),
    "carriage returns": lambda f: csv(f, lineterminator="\r"),
    "title": lambda f: "Trial 7, exported in 2024\n\n" + csv(f),
    "title from a spreadsheet": lambda f: "Trial 7,,,,,\n,,,,,\n" + csv(f),
    "preamble": lambda f: "Study,of,mice,in,lab,B\n\n" + csv(f),
    "keys and values": lambda f: "Date,2024-01-01\nRows,40\n" + csv(f),
    "separator hint": lambda f: "sep=;\n" + csv(f, sep=";"),
    "comment as header": lambda f: "# made by a script\n# " + csv(f),
    "blank rows": lambda f: csv(f).replace("\n", "\n\n,,,,,\n"),
    "padding": lambda f: csv(f).replace(",", " , "),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "footnote": lambda f: csv(f) + "\nSource: the lab\n",
    "totals": lambda f: csv(f) + "Total,123.5,400,,,\n",
    "statistics": lambda f: csv(f) + "Mean,123.5,400,,,\nSD,2.5,40,,,\n",
    "units": lambda f: csv(f).replace("\n", "\nmg,[g],1/ml,,,\n", 1),
    "groups of columns": lambda f: "Body,Body,Body,Life,Life,Arm\n" + csv(f),
    "joined files": lambda f: csv(f[:9]) + csv(f[9:]),
    "comment among rows": lambda f: csv(f[:9]) + "# new lamp\n" + csv(f[9:], header=False),
    "code fence": lambda f: f"```csv\n{csv(f)}```\n",
    "invisible characters": lambda f: csv(f).replace("north", "\x1b[32mnorth\u200b\x1b[0m"),
    "period after a label": lambda f: csv(f).replace("obs", "obs.", 1),
    "pandas index": lambda f: csv(f, index=True),
    "R row names": lambda f: csv(f, index=True, index_label=False),
    "decomposed accents": lambda f: csv(f).replace("à", "a\u0300"),
    "letter case": lambda f: csv(f).replace("north", "North", 1).replace("regime", "Regime"),
    "marks for missing": lambda f: csv(f, na_rep="-"),
    "minus signs": lambda f: csv(f).replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(form, trial, tmp_path):
    path = tmp_path / "data.csv"
    path.write_bytes(SAVED[form](trial).encode())
    assert_same(as_table(path), as_table(trial))


@pytest.mark.parametrize("name", ["data.csv.gz", "data.parquet", "data.xlsx"])
def test_binary_files(name, trial, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BATCH_CELLS", 2 * len(trial))
    path = tmp_path / name
    write = {".gz": trial.to_csv, ".parquet": trial.to_parquet, ".xlsx": trial.to_excel}
    write[path.suffix](path, index=False)
    assert_same(as_table(path), as_table(trial))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        as_table(path)


def test_a_workbook_with_a_cover_and_two_tables(trial, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About this study": ["text"]}).to_excel(book, sheet_name="about", index=False)
        trial.head(25).to_excel(book, sheet_name="pilot", index=False)
        trial.to_excel(book, sheet_name="main", index=False, startrow=2, startcol=1)
    with pytest.raises(InputError, match="sheets pilot, main"):
        as_table(path)
    assert_same(as_table(path, sheet="Main"), as_table(trial))


def test_a_folder_with_a_file_for_each_regime(trial, tmp_path):
    for label, rows in trial.groupby("regime"):
        columns = trial.columns[:-1][:: -1 if label == "obs" else 1]
        rows[columns].to_csv(tmp_path / f"{label}.csv", index=False)
    (tmp_path / "targets.csv").write_text("regime,target\nlow fat,cells\n")
    (tmp_path / "README.txt").write_text("Notes")
    assert_same(as_table(tmp_path), as_table(trial, targets={"low fat": ["cells"]}))
    (tmp_path / "dose.csv").write_text(csv(trial.iloc[:, :-1]) + "oops,1,1,no,north\n")
    with pytest.raises(InputError, match="line 42 of 'dose', column 'dose': 'oops'"):
        as_table(tmp_path)
    trial[["dose", "site"]].to_csv(tmp_path / "other.csv", index=False)
    with pytest.raises(InputError, match="'other' must have the same columns"):
        as_table(tmp_path)


def test_parquet_in_parts_is_one_table(trial, tmp_path):
    trial.to_parquet(tmp_path / "by regime", partition_cols=["regime"])
    assert_same(as_table(tmp_path / "by regime"), as_table(trial))
    plain = trial.drop(columns="regime")
    for number, rows in enumerate([plain[:25], plain[25:]]):
        rows.to_parquet(tmp_path / f"part-{number}.parquet")
    rmtree(tmp_path / "by regime")
    assert_same(as_table(tmp_path), as_table(plain))


def test_frames_of_other_kinds(trial):
    polars = pytest.importorskip("polars")
    parts = {label: rows.drop(columns="regime") for label, rows in trial.groupby("regime")}
    for data in (
        polars.from_pandas(trial),
        trial.convert_dtypes(),
        trial.set_index("regime"),
        parts,
    ):
        assert_same(as_table(data), as_table(trial))


def test_arrays(chain):
    assert as_table(chain.to_numpy()).names == ("x0", "x1", "x2")
    assert_same(as_table(chain.to_numpy(), names=list("abc")), as_table(chain))
    assert_same(as_table(chain.to_records(index=False)), as_table(chain))
    with pytest.raises(InputError, match="3 columns, but 2 names"):
        as_table(chain.to_numpy(), names=["a", "b"])
    with pytest.raises(InputError, match="a column for each variable"):
        as_table(chain["a"].to_numpy())


def test_labels_given_beside_the_data(chain):
    labels = np.repeat(["obs", "b"], 250)
    expected = as_table(chain.assign(regime=labels))
    for regime in (labels, list(labels), pd.Series(labels, index=range(500, 0, -1))):
        assert_same(as_table(chain.to_numpy(), names=list("abc"), regime=regime), expected)
    assert as_table(chain, context=range(500)).names == ("a", "b", "c", "context")
    with pytest.raises(InputError, match="500 rows, but regime has 499"):
        as_table(chain, regime=labels[1:])


def test_anndata(chain, tmp_path):
    anndata, sparse = pytest.importorskip("anndata"), pytest.importorskip("scipy.sparse")
    guides = ["NT"] * 300 + ["a"] * 100 + ["b+c"] * 100
    cells = pd.DataFrame({"guide": guides, "lane": 1}, index=[f"cell{i}" for i in range(500)])
    screen = anndata.AnnData(sparse.csr_matrix(chain), cells, pd.DataFrame(index=chain.columns))
    screen.write_h5ad(tmp_path / "screen.h5ad")
    expected = as_table(chain.assign(regime=guides), control="NT")
    assert expected.experiments[2].targets == ("b", "c")
    for data in (screen, tmp_path / "screen.h5ad"):
        assert_same(as_table(data, regime="guide", control="NT"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "has no rows"),
        (b"1.5,2\n3,4\n", "line 1: the table starts with numbers.*--names"),
        (b"a,b,a\n1,2,3\n", "2 columns named 'a'"),
        (b"a,b\n1,2\n1,2,3\n4,5\n", "line 3: more cells than the header"),
        (b"Title\na,b\n" + b"1,2\n" * 300 + b"1,2,3\n", "line 303: more cells than the header"),
        (b'a,b\n1,2\n3,4\n5,"6\n7,8\n', "line 4: a quote is never closed"),
        (b"a;b\n1,234;5,678\n", "decimals or thousands.*--decimal"),
        (b"a;b\n987;1\n1.234;2\n", "'1.234' may set off decimals or thousands"),
        (b"a;b\n" + b"1;2\n" * 300 + b"1,234;2\n", "column 'a'.*decimals or thousands"),
        (b"a,b\n1,2.5\n2,-999\n3,4\n", "line 3, column 'b': -999 .*--missing=-999"),
        (b"a,b,c\noops,x,x\n1,x,x\n" + b"2,y,y\n" * 60, "line 2, column 'a': 'oops'"),
        (b"a,b\n1,2\n\n3,inf\n", "line 4, column 'b': the value is infinite"),
        ("a,é\n1,2\n".encode("cp1252"), "not UTF-8.*--encoding"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8.*--encoding"),
        (b"a,regime\n1,obs\n2,\n", "line 3, column 'regime': the row has no regime"),
    ],
)
def test_a_message_names_the_cause(content, message, tmp_path):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        as_table(tmp_path / "data.csv")


def test_options_settle_what_a_file_leaves_open(tmp_path):
    (tmp_path / "data.csv").write_bytes("1,234;5,678\n2,000;-\n".encode("utf-16"))
    table = as_table(
        tmp_path / "data.csv", encoding="utf-16", decimal=",", names=["a", "b"], types={"a": "real"}
    )
    np.testing.assert_array_equal(table.values, [[1.234, 5.678], [2, np.nan]])


def test_limits(chain, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="5,001 variables, past the limit"):
        as_table(np.zeros((2, limits.MAX_VARIABLES + 1)))
    with pytest.raises(InputError, match="past the limit of 500,000,000 cells"):
        as_table(np.broadcast_to(0.0, (1_000_000, 1_000)))
    chain.to_excel(tmp_path / "data.xlsx")
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 2 * (tmp_path / "data.xlsx").stat().st_size)
    with pytest.raises(InputError, match="unpacks to"):
        as_table(tmp_path / "data.xlsx")
    monkeypatch.setattr(limits, "MAX_CELLS", 1_000)
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(csv(chain).encode()))
    chain.to_parquet(tmp_path / "data.parquet")
    for name in ("data.csv.gz", "data.parquet"):
        with pytest.raises(InputError, match="past the limit of 1,000 cells"):
            as_table(tmp_path / name)
    assert as_table(tmp_path / "data.parquet", columns=["a", "c"]).names == ("a", "c")
