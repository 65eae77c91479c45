"""Print the part of the demo's predictions that says what to do."""

import polars as pl

decisions = pl.read_csv("demo/predictions.csv").select(
    "prediction",
    "p_malignant",
    "action",
    "risk",
    "ask_for",
    main_reason=pl.col("reasons").str.split(";").list.first(),
)
print("A missed malignancy costs 20, a needless biopsy 1, and referring a doubtful case 0.4.")
with pl.Config(
    tbl_rows=-1,
    tbl_width_chars=120,
    fmt_str_lengths=40,
    float_precision=3,
    tbl_hide_column_data_types=True,
    tbl_hide_dataframe_shape=True,
):
    print(decisions.with_columns(pl.col(pl.String).fill_null("")))
