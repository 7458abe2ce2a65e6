<?php

namespace App\Console\Commands;

use RuntimeException;

/** Talks to Refloat. It uses nothing of Laravel, because the heartbeat runs in a bare PHP process. */
class RefloatClient
{
    /** Null if it is worth trying again. A refusal throws. */
    public static function post(string $url, array $body, ?string $token = null, int $timeout = 10): ?array
    {
        $request = curl_init($url);
        curl_setopt_array($request, [
            CURLOPT_POSTFIELDS => json_encode($body, JSON_INVALID_UTF8_SUBSTITUTE),
            CURLOPT_HTTPHEADER => ['Content-Type: application/json', ...($token ? ["Authorization: Bearer $token"] : [])],
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_CONNECTTIMEOUT => 5,
            CURLOPT_TIMEOUT => $timeout,
        ]);
        $text = curl_exec($request);
        $status = curl_getinfo($request, CURLINFO_RESPONSE_CODE);
        if ($text === false || $status >= 500 || $status === 429) {
            return null;
        }
        $answer = json_decode($text, true);
        if ($status !== 200 || ! is_array($answer)) {
            $host = parse_url($url, PHP_URL_HOST);
            throw new RuntimeException("$host answered $status. ".($answer['error'] ?? 'Is that Refloat?'));
        }

        return $answer;
    }

    /** Runs $work while another process says "working", which this one cannot do from inside a long query. */
    public static function withHeartbeat(array $pulled, int $timeout, callable $work): void
    {
        $script = 'require $argv[1]; '.self::class.'::beat();';
        $process = proc_open([PHP_BINARY, '-r', $script, __FILE__], [['pipe', 'r']], $pipes);
        fwrite($pipes[0], json_encode([$pulled['callback'], $pulled['deadlineMs'], $timeout])."\n");
        try {
            $work();
        } finally {
            proc_terminate($process, SIGKILL);
            proc_close($process);
        }
    }

    /** Ends when the worker does, which closes the pipe, or once the job has overrun its timeout. */
    public static function beat(): void
    {
        // A supervisor signals the whole group, and the worker still finishes its job.
        pcntl_signal(SIGTERM, SIG_IGN);
        pcntl_signal(SIGINT, SIG_IGN);
        [$callback, $deadlineMs, $timeout] = json_decode(fgets(STDIN));
        $until = $timeout > 0 ? time() + $timeout : INF;
        while (time() <= $until) {
            $closed = [STDIN];
            $none = null;
            if (stream_select($closed, $none, $none, 0, intdiv($deadlineMs * 1000, 4)) > 0) {
                return;
            }
            self::post($callback, ['status' => 'working']);
        }
    }
}
