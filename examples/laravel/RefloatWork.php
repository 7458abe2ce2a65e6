<?php

namespace App\Console\Commands;

use Illuminate\Console\Command;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;
use RuntimeException;
use Throwable;
use UnexpectedValueException;

class RefloatWork extends Command
{
    protected $signature = 'refloat:work
        {destination : A pull destination in refloat.yml}
        {--timeout=3600 : The seconds that a job without a $timeout of its own may run}
        {--max-jobs=0 : Stop after this many jobs}
        {--stop-when-empty : Stop once no job is ready}';

    protected $description = 'Run the jobs that Refloat holds for a destination';

    private const WAIT_SECONDS = 5;

    private bool $isStopping = false;

    public function handle(): int
    {
        pcntl_async_signals(true);
        foreach ([SIGTERM, SIGINT] as $signal) {
            pcntl_signal($signal, fn () => $this->isStopping = true);
        }
        $left = (int) $this->option('max-jobs') ?: INF;
        while ($left > 0 && ! $this->isStopping) {
            $jobs = $this->pull();
            if ($jobs === [] && $this->option('stop-when-empty')) {
                break;
            }
            foreach ($jobs ?? [] as $pulled) {
                // No work starts unless its end can be reported, and the job is still this worker's.
                if ($this->tell($pulled, ['status' => 'working'])) {
                    $this->finish($pulled, $this->attempt($pulled));
                }
                $left--;
            }
        }

        return self::SUCCESS;
    }

    /** Null while Refloat cannot be reached. */
    private function pull(): ?array
    {
        $url = rtrim(config('services.refloat.url'), '/').'/pull/'.rawurlencode($this->argument('destination'));
        $asked = ['max' => 1, 'wait' => $this->option('stop-when-empty') ? 0 : self::WAIT_SECONDS];
        $answer = RefloatClient::post($url, $asked, config('services.refloat.worker_token'), timeout: 120);
        if ($answer === null) {
            $this->warn('Refloat does not answer. Trying again.');
            sleep(1);
        }

        return $answer['jobs'] ?? null;
    }

    /** Gives the report on it. */
    private function attempt(array $pulled): array
    {
        $this->laravel->forgetScopedInstances();
        try {
            $job = new RefloatJob($this->laravel, $pulled, config('services.refloat.jobs')[$pulled['flow']] ?? null);
        } catch (UnexpectedValueException $error) {
            return ['status' => 'failed', 'reason' => $error->getMessage()];
        } catch (Throwable $error) {
            return $this->retryAfter($error);
        }

        $timeout = (int) ($job->timeout() ?? $this->option('timeout'));
        pcntl_signal(SIGALRM, function () use ($pulled, $timeout) {
            $this->finish($pulled, ['status' => 'retry', 'reason' => "It ran for longer than its timeout of $timeout s."]);
            exit(self::FAILURE);
        }, restart_syscalls: false);
        try {
            RefloatClient::withHeartbeat($pulled, $timeout, function () use ($job, $timeout) {
                pcntl_alarm($timeout);
                event(new JobProcessing('refloat', $job));
                $job->fire();
                event(new JobProcessed('refloat', $job));
            });
        } catch (Throwable $error) {
            $retry = $this->retryAfter($error);

            return $job->hasFailed() ? $job->report : $retry;
        } finally {
            pcntl_alarm(0);
        }

        return $job->report;
    }

    private function retryAfter(Throwable $error): array
    {
        report($error);

        return ['status' => 'retry', 'reason' => $error::class.': '.$error->getMessage()];
    }

    private function finish(array $pulled, array $report): void
    {
        $this->tell($pulled, $report);
        $this->line("{$pulled['flow']} job {$pulled['id']}: {$report['status']}");
    }

    /** Keeps trying while Refloat restarts. Says whether the report counted. */
    private function tell(array $pulled, array $report): bool
    {
        $until = microtime(true) + $pulled['deadlineMs'] / 1000;
        while (($answer = RefloatClient::post($pulled['callback'], $report)) === null) {
            if (microtime(true) > $until) {
                throw new RuntimeException("Job {$pulled['id']} could not be reported. Check Refloat's publicUrl.");
            }
            sleep(1);
        }

        return $answer['applied'];
    }
}
