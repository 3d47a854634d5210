"""Small ledgers and their features for October to December 2025 (92 days), worked out line by line.

A line holds the day, the time (`-` for none), the type, the amount, the balance after it and
optionally the account. Lines are in the order of posting.
"""

# Closing balances, with the days that each lasts:
#   October   1000 x4, 61000 x2, 39000 x3, 22000 x5, 15000 x5, 9000 x5, 2700 x3, 1800 x3, 1750 x1
#   November  1750 x2, 13750 x1, 10000 x4, 2000 x2, 900 x4, 320 x4, 80 x3, 8 x3, -200 x7
#   December  -200 x1, 6000 x1, 4500 x3, 450 x3, 3000 x3, 2460 x8, 600 x11, 605 x1
EVERYTHING = """
    09-20 09:00 other            1000   1000
    10-05 09:00 other           60000  61000
    10-07 09:00 branch         -21000  40000
    10-07 14:00 cw              -1000  39000
    10-10 09:00 inet           -11000  28000
    10-10 10:00 app             -6000  22000
    10-15 09:00 other           -7000  15000
    10-20 09:00 pos             -5000  10000
    10-20 10:00 so               -900   9100
    10-20 11:00 ussd             -100   9000
    10-25 09:00 cw              -6300   2700
    10-28 09:00 do               -700   2000
    10-28 10:00 air               -20   1980
    10-28 11:00 elec             -180   1800
    10-31 23:59 fee               -50   1750
    11-03 09:00 loan            12000  13750
    11-04 09:00 own_transfer    -3750  10000
    11-08 09:00 cw              -8000   2000
    11-10 09:00 naedo            -400   1600
    11-10 10:00 do               -700    900
    11-10 11:00 do_dispute          0    900
    11-14 09:00 pos              -300    600
    11-14 10:00 cnp              -250    350
    11-14 11:00 air               -30    320
    11-18 09:00 ussd             -240     80
    11-21 09:00 so                -72      8
    11-24 09:00 pos              -208   -200
    11-25 09:00 insuf_funds         0   -200
    11-25 10:00 insuf_funds         0   -200
    11-25 11:00 insuf_funds         0   -200
    11-26 09:00 do_insuf_funds      0   -200
    11-27 09:00 do_insuf_funds      0   -200
    11-28 09:00 do_insuf_funds      0   -200
    11-29 09:00 do_insuf_funds      0   -200
    12-02 09:00 other            6000   5800
    12-02 10:00 pos               200   6000
    12-03 09:00 loan            -1500   4500
    12-06 09:00 cw              -4050    450
    12-09 09:00 other            2550   3000
    12-12 09:00 app              -500   2500
    12-12 10:00 air               -40   2460
    12-20 09:00 pos             -1460   1000
    12-20 10:00 naedo            -400    600
    12-31 09:00 interest            5    605
"""

_CHANNEL_COLUMNS = (
    "Val_{}", "Num_{}", "Ave_{}", "Num_{}_Months", "Time_Since_{}", "{}_Perc", "{}_NumPerc"
)  # fmt: skip
_CHANNELS = {
    "USSD": (340, 2, 170, 2 / 3, 1 / 3, 340 / 77350, 2 / 27),
    "App": (6500, 2, 3250, 2 / 3, 0, 6500 / 77350, 2 / 27),
    "INET": (11000, 1, 11000, 1 / 3, 2 / 3, 11000 / 77350, 1 / 27),
    "DO": (2200, 4, 2200 / 3, 1, 0, 2200 / 77350, 4 / 27),
    "SO": (972, 2, 486, 2 / 3, 1 / 3, 972 / 77350, 2 / 27),
    "CW": (19350, 4, 6450, 1, 0, 19350 / 77350, 4 / 27),
    "POS": (6968, 4, 6968 / 3, 1, 0, 6968 / 77350, 4 / 27),
    "CNP": (250, 1, 250, 1 / 3, 1 / 3, 250 / 77350, 1 / 27),
    "Branch": (21000, 1, 21000, 1 / 3, 2 / 3, 21000 / 77350, 1 / 27),
    "Elec": (180, 1, 180, 1 / 3, 2 / 3, 180 / 77350, 1 / 27),
    "Air": (90, 3, 30, 1, 0, 90 / 77350, 3 / 27),
}
EVERY_FEATURE = {
    "Val_Ct_Tran": 80750,
    "Num_Ct_Tran": 5,
    "Ave_Ct": 80750 / 3,
    "Val_Dt_Tran": 77350,
    "Num_Dt_Tran": 27,
    "Ave_Dt": 77350 / 3,
    **{
        column.format(channel): number
        for channel, numbers in _CHANNELS.items()
        for column, number in zip(_CHANNEL_COLUMNS, numbers, strict=True)
    },
    "Val_Other": 8500,
    "Other_Perc": 8500 / 77350,
    "Ratio_CW_POS": 19350 / 6968,
    "CW_Util": 19350 / (1000 + 80750),
    # The withdrawals took 2.5% and exactly 70%, 80% and 90%.
    "CSWEEP_P90_NumPerc": 1 / 4,
    "CSWEEP_P80_NumPerc": 2 / 4,
    "CSWEEP_P70_NumPerc": 3 / 4,
    "InsufFunds": 3,
    "DO_InsufFunds": 4,
    "DO_Dispute": 1,
    "Naedo": 2,
    "Num_Loan": 2,
    "Num_Loan_Months": 2 / 3,
    "Quality_Banking": 1,
    # Debits of exactly 1000 and 5000 are not above those amounts.
    "Ratio_Out_Above_1k": 10 / 27,
    "Ratio_Out_Above_5k": 6 / 27,
    "Ratio_Out_Above_10k": 2 / 27,
    "Ratio_Out_Above_20k": 1 / 27,
    "Ratio_In_Above_1k": 4 / 5,
    "Ratio_In_Above_5k": 3 / 5,
    "Ratio_In_Above_10k": 2 / 5,
    "Ratio_In_Above_20k": 1 / 5,
    "Ave_Days_Above_10": 81 / 84,
    "Ave_Days_Above_100": 78 / 84,
    "Ave_Days_Above_500": 71 / 84,
    "Ave_Days_Above_1000": 51 / 84,
    "Ave_Days_Above_2500": 35 / 84,
    "Ave_Days_Above_5000": 26 / 84,
    "Ave_Days_Above_10000": 16 / 84,
    "Ave_Days_Above_20000": 10 / 84,
    "Ave_Days_Above_50000": 2 / 84,
    "Avg_Dep_Bal": (488250 + 66394 + 56735) / 84,
    "Dep_Bal_Spend_Ratio": (60000 / 61000 + 13742 / 13750 + 5550 / 6000) / 3,
    # The peaks fall on 5 October, 3 November and 2 December.
    "AVG_TTSB90": (20 + 7 + 4) / 3,
    "AVG_TTSB75": (10 + 5 + 4) / 3,
    "AVG_TTSB50": (5 + 5 + 4) / 3,
    "AVG_TTSB25": (2 + 1 + 1) / 3,
    # The interest of 31 December is no flow.
    "Days_Since_Last": 11,
    "Months_As_Client": 4,
    # The months' credits are 60000, 12000 and 8750.
    "Income_Regularity": 1 - ((99250**2 + 44750**2 + 54500**2) / 3) ** 0.5 / 80750,
    "Overdrawn_Perc": 8 / 92,
    # 25 October, 8 November, 6 and 20 December are Saturdays.
    "Weekend_Perc": (6300 + 8000 + 4050 + 1460 + 400) / 77350,
}

CASES = {
    "everything": (EVERYTHING, EVERY_FEATURE),
    "no flows and never in credit": (
        "11-05 09:00 fee -30 -130",
        {
            **dict.fromkeys(("Num_Dt_Tran", "Ave_Dt", "Ave_Ct", "CW_Perc", "CW_NumPerc"), 0),
            **dict.fromkeys(("CW_Util", "CSWEEP_P70_NumPerc", "Ratio_In_Above_1k"), 0),
            **dict.fromkeys(("Avg_Dep_Bal", "Ave_Days_Above_10", "Dep_Bal_Spend_Ratio"), 0),
            "Time_Since_CW": 1,
            "AVG_TTSB25": 30,
            "Quality_Banking": 0,
        },
    ),
    "a balance carries over quiet months": (
        """
        07-10 09:00 other  900 900
        12-22 09:00 cw    -600 300
        """,
        {
            "Avg_Dep_Bal": (82 * 900 + 10 * 300) / 92,
            "Ave_Days_Above_500": 82 / 92,
            "Ave_Dt": 600,
            "Val_Ct_Tran": 0,
            "CW_Util": 600 / 900,
            "Ratio_CW_POS": 600,
            "Dep_Bal_Spend_Ratio": (0 + 0 + 2 / 3) / 3,
            # October never falls, November takes 51 days, and December 21.
            "AVG_TTSB50": (30 + 30 + 21) / 3,
            "AVG_TTSB90": 30,
        },
    ),
    "an account counts from the month of its first row": (
        "11-11 09:00 cw -300 700",
        {"Avg_Dep_Bal": (10 * 1000 + 51 * 700) / 61, "CW_Util": 0, "AVG_TTSB25": 10},
    ),
    "a first row in the first month gives the opening balance": (
        "10-11 09:00 cw -300 700",
        {"Avg_Dep_Bal": (10 * 1000 + 82 * 700) / 92, "CW_Util": 300 / 1000},
    ),
    "an overdraft is no funds": (
        """
        09-30 09:00 pos    -500 -500
        10-01 09:00 cw     -100 -600
        12-30 09:00 other  1000  400
        """,
        {"CW_Util": 100 / 1000, "CSWEEP_P90_NumPerc": 1, "Avg_Dep_Bal": 400, "AVG_TTSB25": 30},
    ),
    "a spell ends next month, and an open last one is left out": (
        """
        11-28 09:00 other  1000 1000
        12-01 09:00 pos    -500  500
        12-10 09:00 pos    -200  300
        """,
        # December's peak of 500 loses a quarter in 9 days, and never half.
        {"AVG_TTSB25": (3 + 9) / 2, "AVG_TTSB50": 3, "AVG_TTSB75": 30},
    ),
    "the first of two equal peaks counts": (
        """
        12-03 09:00 other  800 800
        12-05 09:00 pos   -100 700
        12-09 09:00 other  100 800
        12-11 09:00 pos   -800   0
        """,
        {"AVG_TTSB90": 8, "Avg_Dep_Bal": 750, "Dep_Bal_Spend_Ratio": 1 / 8},
    ),
    "accounts add up, but a sweep is judged on its own account": (
        """
        09-01 09:00 other         5000 5000 savings
        12-02 09:00 own_transfer -1000 4000 savings
        12-02 09:00 own_transfer  1000 1000 current
        12-12 09:00 cw            -950   50 current
        """,
        {
            "Avg_Dep_Bal": (72 * 5000 + 20 * 4050) / 92,
            "CSWEEP_P90_NumPerc": 1,
            "Num_Ct_Tran": 0,
            "Val_Dt_Tran": 950,
        },
    ),
    "balances give the order where there are no times": (
        """
        12-31 - other  3000 3000
        12-31 - cw    -2800  200
        12-31 - other   500  700
        """,
        {"Avg_Dep_Bal": 700, "CSWEEP_P90_NumPerc": 1},
    ),
    "a day that nets to zero closes where it opened": (
        """
        09-01 - other  2000 2000
        10-10 - pos   -1500  500
        10-10 - other  1500 2000
        11-10 - other  4000 6000
        11-10 - pos   -4000 2000
        """,
        {"Avg_Dep_Bal": 2000, "Dep_Bal_Spend_Ratio": 0},
    ),
    "rounded balances still chain": (
        """
        12-31 - other  1000.40 1000
        12-31 - pos    -300.70  700
        12-31 - fee     -14.60  685
        """,
        {"Avg_Dep_Bal": 685, "Val_Dt_Tran": 300.70},
    ),
    "a refused amount is no flow": (
        """
        12-30 09:00 other          100 100
        12-31 09:00 insuf_funds  -5000 100
        """,
        {"InsufFunds": 1, "Num_Dt_Tran": 0, "Val_Other": 0, "Avg_Dep_Bal": 100},
    ),
    "refused, then topped up by the same sum": (
        """
        12-30 - other          100 100
        12-31 - insuf_funds   -500 100
        12-31 - other          500 600
        """,
        {"Avg_Dep_Bal": (100 + 600) / 2},
    ),
    "a first row starts from its balance minus its amount, even an event": (
        """
        12-31 - insuf_funds   -500 100
        """,
        {"Avg_Dep_Bal": (30 * 600 + 100) / 31},
    ),
    "rows after the as-of month are not seen": (
        """
        12-30      09:00 other  1000 1000
        2026-01-01 00:00 cw    -1000    0
        """,
        {"Num_CW": 0, "AVG_TTSB90": 30},
    ),
}
