<?php

namespace App\Console\Commands;

use Illuminate\Container\Container;
use Illuminate\Contracts\Routing\UrlRoutable;
use Illuminate\Queue\CallQueuedHandler;
use Illuminate\Queue\Jobs\SyncJob;
use Illuminate\Support\Str;
use ReflectionClass;
use ReflectionNamedType;
use ReflectionParameter;
use Throwable;
use TypeError;
use UnexpectedValueException;

/** A pulled job as Laravel's queue knows one, so that release(), fail() and middleware work unchanged. */
class RefloatJob extends SyncJob
{
    /** What Refloat is told once the job has returned. */
    public array $report = ['status' => 'done'];

    /** @throws UnexpectedValueException if the body does not fit the job class. */
    public function __construct(Container $container, private array $pulled, ?string $class)
    {
        if ($class === null) {
            throw new UnexpectedValueException("services.refloat.jobs names no class for the flow {$pulled['flow']}.");
        }
        $command = self::commandFrom($class, json_decode($pulled['body'], true, flags: JSON_BIGINT_AS_STRING));
        $payload = [
            'uuid' => (string) Str::uuid(),
            'displayName' => $class,
            'job' => CallQueuedHandler::class.'@call',
            'timeout' => $command->timeout ?? null,
            'data' => ['commandName' => $class, 'command' => serialize($command)],
        ];
        parent::__construct($container, json_encode($payload, JSON_THROW_ON_ERROR), 'refloat', $pulled['flow']);
    }

    public function attempts()
    {
        return $this->pulled['attempt'];
    }

    public function getJobId()
    {
        return (string) $this->pulled['id'];
    }

    public function release($delay = 0)
    {
        parent::release($delay);
        if (! $this->hasFailed()) {
            $this->report = ['status' => 'later', 'after' => max(0, $this->secondsUntil($delay))];
        }
    }

    public function fail($e = null)
    {
        $reason = $e instanceof Throwable ? $e->getMessage() : $e;
        $this->report = ['status' => 'failed', 'reason' => $reason ?: 'The job called fail().'];
        parent::fail($e);
    }

    /** Each of the constructor's parameters takes the body's field of the same name. */
    private static function commandFrom(string $class, mixed $body): object
    {
        $arguments = [];
        foreach ((new ReflectionClass($class))->getConstructor()?->getParameters() ?? [] as $parameter) {
            if (is_array($body) && array_key_exists($parameter->name, $body)) {
                $arguments[$parameter->name] = self::argumentFor($parameter, $body[$parameter->name]);
            } elseif (! $parameter->isOptional()) {
                throw new UnexpectedValueException("The body has no field \"{$parameter->name}\" for $class.");
            }
        }
        try {
            return new $class(...$arguments);
        } catch (TypeError $error) {
            throw new UnexpectedValueException($error->getMessage(), previous: $error);
        }
    }

    /** A model is loaded as it is for a route. */
    private static function argumentFor(ReflectionParameter $parameter, mixed $value): mixed
    {
        $type = $parameter->getType();
        $model = $type instanceof ReflectionNamedType && ! $type->isBuiltin() ? $type->getName() : null;
        if (! is_scalar($value) || ! is_subclass_of($model, UrlRoutable::class)) {
            return $value;
        }

        return (new $model)->resolveRouteBinding($value) ?? throw new UnexpectedValueException("There is no $model $value.");
    }
}
