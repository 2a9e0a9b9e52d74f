--TEST--
One day in each calendar
--FILE--
<?php
$day = gregoriantojd(7, 14, 1799);
echo $day, ' ', jdtojulian($day), ' ', jdtojewish($day), ' ', jdtofrench($day), ' ', jddayofweek($day, 1), "\n";
echo easter_days(2025), ' ', cal_days_in_month(CAL_JEWISH, 2, 5785), ' ', jdtogregorian(1), "\n";
--EXPECT--
2378326 7/3/1799 11/11/5559 10/26/7 Sunday
30 30 11/25/-4714
